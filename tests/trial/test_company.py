"""Neighbours that change globals or stand in the way, on a real host. Each fixture is one boot."""

import json

import pytest

from dshrig.base.progress import silent
from dshrig.checks.aftermath.result import Aftermath
from dshrig.checks.browser.result import Visit
from dshrig.checks.planning import Run, plan_stages
from dshrig.checks.tripwires.result import Tripwires
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate
from dshrig.trial.boot import run_trial
from dshrig.trial.control import control_of
from dshrig.trial.setup import Setup
from dshrig.trial.stage import Stage

pytestmark = pytest.mark.real_host

BASELINE, TARGET = "npm:0.1.0-rc.8", "0.2.1-rc.2"
HEALTHY = ("healthy", "client-healthy", "cleans-up", "host-event", "own-event", "reads-with-fallback")

# These run in the host and in the page. Each throws if the global does not work for it as it should.
SHORT_STACKS = """
Error.stackTraceLimit = 0
if (Error.stackTraceLimit !== 0) throw new Error('limit')
if (new Error().constructor !== Error || !(new TypeError() instanceof Error)) throw new Error('identity')
"""
FORMATS_STACKS = """
const before = Error.prepareStackTrace
Error.prepareStackTrace = (_, sites) => sites
if (!new Error().stack[0].getFileName()) throw new Error('sites')
Error.prepareStackTrace = before
if (typeof new Error().stack !== 'string') throw new Error('restored')
Error.prepareStackTrace = (error) => `${error}\\n    at mapped (/src/original.ts:1:1)`
if (!new Error().stack.includes('mapped')) throw new Error('formatted')
"""
WRAPS = """
const shared = [[console, 'log'], [console, 'error'], [globalThis, 'setInterval'], [globalThis, 'fetch']]
for (const [holder, name] of globalThis.window ? shared : [...shared, [process.stdout, 'write']]) {
  const original = holder[name].bind(holder)
  const forward = (args) => original(...args)
  const wrapper = (holder[name] = (...args) => forward(args))
  if (holder[name] !== wrapper) throw new Error(name)
}
"""
# Its first line maps to line 100 of a file that is not the plugin's.
SOURCE_MAP = json.dumps({"version": 3, "sources": ["file:///elsewhere.ts"], "names": [], "mappings": "AAmGA"})
FAULTY = """console.log('printed')
console.error('logged')
setInterval(() => {}, 60000)
process.stdout.write('written')
ctx.settings.get
ctx.plugin(() => { null.member })
"""
FAULTY_PAGE = """console.error('logged')
setTimeout(() => { null.member })
"""


def plugin(folder, name, body="", page=None, inject=()):
    """Its body begins on line 1, and runs a moment after the plugins before it have started."""
    (folder := folder / name).mkdir()
    manifest = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
    manifest["dsh"] = {"bundle": {"patch": "./patch.yml"}}
    source = f"export async function apply(ctx) {{ {body}\n}}\nexport const inject = {list(inject)}\n"
    (folder / "index.js").write_text(source, "utf-8")
    (folder / "patch.yml").write_text(f"- insert: [{{ id: {name}, name: {name} }}]", "utf-8")
    if page is not None:
        manifest["dsh"]["client"] = {"platform": "web"}
        manifest["exports"] = {
            ".": "./index.js",
            "./client": "./client.js",
            "./package.json": "./package.json",
        }
        half = f"{{ async apply() {{ {page}\n}} }}"
        script = f"__ModuleLoader__.load({{ id: '{name}', factory: () => ({half}) }})"
        (folder / "client.js").write_text(script, "utf-8")
    (folder / "package.json").write_text(json.dumps(manifest), "utf-8")
    return str(folder)


def later(body):
    return f"await new Promise((resolve) => setTimeout(resolve, 400)); {body}"


def boot(folder, specs, version=TARGET):
    host = obtain(version)
    (workspace := folder / "workspace").mkdir()
    plugins = tuple(install([locate(spec) for spec in specs], workspace, (), silent))
    run = Run(
        browser=True, config=None, plugins=plugins, baseline=obtain(BASELINE), target=host, progress=silent
    )
    stages = sorted((one for one in plan_stages(run, host) if isinstance(one, Stage)), key=lambda s: s.order)
    disabled = tuple(row.id for row in control_of(host, silent).disabled)
    seen = run_trial(
        Setup(host=host, plugins=plugins, disabled_rows=disabled, stages=tuple(stages), stall_seconds=60)
    )
    assert (seen.ending, seen.unreadable) == ("ready", None), (seen.crashes, seen.output)
    return seen


def place(origin):
    *_, name, _ = origin.frames[0].path.split("/")
    return name, origin.frames[0].line


@pytest.fixture(scope="module")
def among_neighbours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("neighbours")
    neighbours = {"short": SHORT_STACKS, "formats": FORMATS_STACKS, "wraps": WRAPS}
    specs = [plugin(folder, name, code, code) for name, code in neighbours.items()]
    faulty = plugin(folder, "faulty", later(FAULTY), later(FAULTY_PAGE), ["settings"])
    return boot(folder, [*specs, faulty])


def test_findings_keep_their_places_among_neighbours_that_change_globals(among_neighbours):
    seen = among_neighbours
    left = seen.stage("aftermath", Aftermath)
    assert [place(one) for one in left.stdout] == [("faulty", 1), ("faulty", 4)]
    assert [place(log) for log in seen.logs if log.message == "logged"] == [("faulty", 2)]
    assert [place(one) for one in left.started if one.fate == "left"] == [("faulty", 3)]
    assert [read.line for read in seen.stage("tripwires", Tripwires).reads] == [5]
    assert [place(fiber.fault) for fiber in seen.fibers if fiber.fault] == [("faulty", 6)]


def test_so_do_findings_in_the_page(among_neighbours):
    errors = among_neighbours.stage("browser", Visit).errors
    assert [place(one) for one in errors if one.kind == "logged" and one.frames] == [("faulty", 1)]
    assert [place(one.fault) for one in errors if one.kind == "uncaught"] == [("faulty", 2)]


def test_those_neighbours_work_and_hinder_nobody(among_neighbours):
    seen = among_neighbours
    assert not [row.fault for row in seen.rows if row.fault]
    assert not [part.fault for part in seen.stage("browser", Visit).parts if part.fault]
    assert (seen.hindrances, seen.unattributed) == ((), 0)


HINDERING = {
    "stops": "ctx.on('agent/request', async (_, next) => next()); ctx.on('mine', () => 1)\n"
    "ctx.waterfall('mine', () => 2)",
    "overrules": "ctx.on('tools/post-execute', async (...args) => (await args.at(-1)(), "
    "{ kind: 'block', feedback: [] }))",
    "guards": "ctx.tools.guard(() => 'no')",
    "assigns": "ctx.settings.get = () => ({})",
    "defines": "Object.defineProperty(Object.getPrototypeOf(ctx.settings), 'register', { value() {} })",
    "unhooks": "process.removeAllListeners('unhandledRejection')",
    "swallows": "process.on('unhandledRejection', () => {})\n"
    "setTimeout(() => Promise.reject(new Error('x')), 600)",
    "mutes": "console.info = () => {}",
}
NEAR_MISSES = {
    "passes": "ctx.on('tools/pre-execute', (_, next) => next()); ctx.tools.guard(() => {})\n"
    "ctx.on('llm/stream', async function* (_, next) { yield* next() }); ctx.on('session/event', () => {})",
    "listens": "const log = () => {}; process.on('uncaughtException', log)\n"
    "ctx.effect(() => () => process.off('uncaughtException', log)); ({}).get = 1",
    "muted": later("console.info('lost')"),
}
OWNERLESS = """Promise.resolve('printed').then(console.log)
Promise.resolve('logged').then(console.error)
setImmediate(setInterval, () => {}, 60000)
"""
MAPPED = f"""process.setSourceMapsEnabled(true)
const {{ writeFileSync }} = await import('node:fs')
const file = new URL('mapped.js', import.meta.url)
const map = '//# sourceMapping' + 'URL=data:application/json;base64,' + btoa('{SOURCE_MAP}')
writeFileSync(file, 'export default () => {{ null.member }}\\n' + map)
ctx.plugin((await import(file)).default)
"""


@pytest.fixture(scope="module")
def hindered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hindered")
    bodies = HINDERING | NEAR_MISSES | {"ownerless": OWNERLESS, "mapped": MAPPED}
    specs = [plugin(folder, name, body, inject=["settings", "tools"]) for name, body in bodies.items()]
    specs += [
        plugin(folder, "mutes-page", page="console.error = () => {}"),
        plugin(folder, "muted-page", page=later("console.error('lost'); Promise.reject('no place')")),
    ]
    return boot(folder, specs)


def test_each_kind_of_hindrance_is_recorded_and_no_near_miss(hindered):
    assert {place(origin)[0] for origin in hindered.hindrances} == {*HINDERING, "mutes-page"}


def test_what_nobody_owns_is_counted(hindered):
    assert hindered.unattributed == 4


def test_a_source_map_moves_no_frame(hindered):
    assert [place(fiber.fault) for fiber in hindered.fibers if fiber.fault] == [("mapped", 1)]


@pytest.mark.parametrize("version", [BASELINE, TARGET])
def test_healthy_plugins_leave_no_sign(tmp_path, version):
    seen = boot(tmp_path, [f"sample:{name}" for name in HEALTHY], version)
    assert (seen.hindrances, seen.unattributed) == ((), 0)
