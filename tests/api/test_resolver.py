"""What the resolver makes of a plugin's source, against a made-up pair of hosts."""

import json

import pytest

from dshrig.checks.api.catalogue import CTX, EVENTS, MODULES, SLOTS, Entry
from dshrig.checks.api.losses import severity
from dshrig.checks.api.resolver import resolve
from dshrig.plugins.plugin import PackageCopy, read_plugin

LLM, GONE = "@deepseek-ai/dsh-llm", "@deepseek-ai/dsh-gone"


def members(subject, **states):
    """Each is a state, and after a colon the owner that it leads to."""
    return {key: Entry(*(one.split(":")[0], subject, *one.split(":")[1:])) for key, one in states.items()}


SERVICES = ("settings", "tools", "commands", "slots", "store", "views")
CATALOGUE = {
    CTX: members("service", proxy="removed", gateway="added", **{one: f"kept:{one}" for one in SERVICES})
    | members("member", on="kept", get="kept", inject="kept", emit="kept", provide="kept"),
    "settings": members("service-member", get="removed", configure="added", describe="kept"),
    "tools": members("service-member", register="kept"),
    "views": members("service-member", register="kept"),
    "views.register(definition)": members("member", view="removed", wire="added"),
    "commands": members("service-member", register="kept"),
    "slots": members("browser-member", inject="kept", register="kept", spec="kept"),
    "store": members("browser-member", getSnapshot="kept:store.getSnapshot"),
    "store.getSnapshot": members("browser-member", **{"()": "kept:snapshot"}),
    "snapshot": members("browser-member", current="removed", ids="kept"),
    "ToolCall": members("member", agent="kept:Agent"),
    "CommandCall": members("member", agent="kept:Agent"),
    "Agent": members("member", session="kept:Session"),
    "Session": members("member", events="removed", snapshotEvents="added", id="kept"),
    "on(session/event)": members("member", **{"0": "kept:Session"}),
    EVENTS: members("event", **{"session/event": "kept", "agent/old": "removed", "agent/new": "added"}),
    SLOTS: members("slot", old="removed", new="added"),
    MODULES: members("module", **{LLM: f"kept:{LLM}", GONE: "removed"}),
    LLM: members("export", CallId="removed", ToolCallId="added", Adapter="kept"),
}


@pytest.fixture
def resolved(tmp_path):
    def run(code, in_browser=False, **files):
        manifest = {
            "name": "p",
            "exports": {".": "./index.js", "./client": "./index.js"},
            "dsh": {"bundle": {"patch": "patch.yml"}},
        }
        (tmp_path / "package.json").write_text(json.dumps(manifest))
        (tmp_path / "patch.yml").write_text("- insert:\n    - {id: p, name: p}\n")
        for name, text in {"index": code, **files}.items():
            (tmp_path / f"{name}.js").write_text(text)
        plugin = read_plugin("p", {"node_modules/p": PackageCopy("p", "1", tmp_path)})
        return resolve(plugin, CATALOGUE, in_browser)

    return run


def found(resolution):
    weighed = ((severity(loss, resolution.is_adapted), loss.key) for loss in resolution.losses)
    return " ".join(f"{level}:{key}" for level, key in weighed if level)


def applied(body):
    return f"export async function apply(c) {{ {body} }}"


def heard(body, rest=""):
    return applied(f"c.on('session/event', (s) => {{ {body} }})") + rest


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (applied("use(c.settings.get('a'))"), "error:get"),
        (applied("const { settings: s } = c; use(s.get('a')); use(s.get('b'))"), "error:get error:get"),
        (applied("const at = (s) => s.get('a'); use(at(c.get('settings')))"), "error:get"),
        (applied("c.inject(['settings'], (t) => use(t.settings.get('a')))"), "error:get"),
        (applied("c.settings.get?.('a')"), "error:get"),
        (applied("if (typeof c.settings.get === 'function') use(c.settings.get('a'))"), "error:get"),
        (applied("if ('get' in c.settings) use(c.settings.get('a'))"), "error:get"),
        (applied("const has = !!c.settings.get; if (!has) return; use(c.settings.get(1))"), "error:get"),
        (applied("try { use(c.settings.get('a')) } catch (e) { console.warn(e) }"), "error:get"),
        (
            "export default class { constructor(c) { this.s = c.settings; this.f() } f() { this.s.get() } }",
            "error:get",
        ),
        (applied("c.tools.register({ execute: (a, x) => x.agent.session.events.length })"), "error:events"),
        (applied("c.commands.register({ handler: ({ agent: a }) => a.session.events[0] })"), "error:events"),
        (heard("const all = s.events; if (!all) { showToast('none'); return } use(all)"), "error:events"),
        (
            heard("use(last(s))", "function last(s) { if (!s.events) return; return s.events[0] }"),
            "error:events",
        ),
        (applied("const p = c.get('proxy'); if (p) p.send()"), "error:proxy"),
        (applied("c.inject(['proxy'], start)"), "error:proxy"),
        (applied("c.on('agent/old', start)"), "error:agent/old"),
        (f"import {{ CallId }} from '{LLM}'", "error:CallId"),
        (f"import * as llm from '{LLM}';" + applied("llm.CallId(1)"), "error:CallId"),
        (applied(f"const {{ CallId }} = await import('{LLM}'); CallId(1)"), "error:CallId"),
        (applied(f"use(await import('{GONE}'))"), f"error:{GONE}"),
        (applied("c.views.register({ key: 'a', view: (all) => all })"), "error:view"),
        (applied("const make = () => ({ view() {} }); c.views.register(make())"), "error:view"),
        (applied("try { c.settings.get('a') } catch {} isDone = true"), "error:get"),
        (heard("show(s.events?.at(-1)?.title ?? 'Chat')"), "error:events"),
        (applied("use(c.settings.get?.('language') ?? 'en')"), "note:get"),
        # The owner is a guess, the code may be dead, or a test on the way may be about the host.
        (applied("later((agent) => agent.session.events.length)"), "note:events"),
        (applied("function unused() { return c.settings.get('a') }"), "note:get"),
        (applied("if (hostVersion() < 2) use(c.settings.get('a'))"), "note:get"),
        (
            applied("run(c, typeof c.settings.get === 'function')")
            + "function run(c, old) { if (old) c.settings.get() }",
            "note:get",
        ),
    ],
)
def test_a_use_of_what_is_gone_is_found(resolved, code, expected):
    assert found(resolved(code)) == expected


@pytest.mark.parametrize(
    "code",
    [
        applied("use(c.settings.describe())"),
        applied("const view = () => 1; c.views.register({ view, wire: { view } })"),
        applied("c.views.register({ view() {}, ...forThisHost() })"),
        applied("c.views.register({ key: 'a' })"),
        applied("use(c.get('proxy')?.name ?? 'none')"),
        applied("use(c.settings.get?.('a') ?? 'en'); c.settings.configure?.('a')"),
        applied("if (c.settings.configure) c.settings.configure(); else c.settings.get('a')"),
        applied("if (c.settings.configure) return c.settings.configure(); c.settings.get('a')"),
        applied("c.settings.get?.('a'); c.settings.configure?.('a')"),
        applied("let all = mine(); if (c.settings.get) all = c.settings.get('a'); use(all)"),
        applied("const isOld = typeof c.settings.get === 'function'; isOld ? old(c) : mine()")
        + "function old(c) { c.settings.get('a') }",
        applied("const old = { read: () => c.settings.get() }; use('configure' in c.settings ? mine : old)"),
        applied("c.settings.get ??= mine; use(c.settings.get('a'))"),
        applied("const own = { settings: new Map() }; use(own.settings.get('a'))"),
        applied("use(c.get('proxy') ?? c.get('gateway'))"),
        applied("c.inject(['proxy'], start); c.inject(['gateway'], start)"),
        applied("c.inject(['proxy'], (t) => use(t.proxy.a)); c.inject(['gateway'], (t) => use(t.gateway.a))"),
        applied("if (!('get' in c.settings)) console.log('Using the defaults')"),
        applied("c.provide('proxy', mine); c.proxy.send()"),
        applied("c.on('agent/old', start); c.on('agent/new', begin)"),
        applied("for (const name of ['agent/old', 'session/event']) c.on(name, start)"),
        applied("c.on('agent/old', start); c.emit('agent/old')"),
        applied(f"let m; try {{ m = await import('{GONE}') }} catch {{ m = await import('{LLM}') }} use(m)"),
        applied(f"use(await import('{GONE}').catch(() => import('./mine.js')))"),
        f"import * as llm from '{LLM}';" + applied("use(llm.ToolCallId ?? llm.CallId)"),
        heard("use(s.snapshotEvents?.() ?? s.events)"),
        heard("use(s.events ?? s.snapshotEvents())"),
        heard("use(old(s) ?? mine(s))", "function old(s) { return s.events }"),
        heard("console.log(s.events)"),
        heard("if (s.events) console.log('an old host')"),
        applied("const session = { events: [] }; use(session.events.length, calendar.events.length)"),
    ],
)
def test_a_fallback_or_a_namesake_is_silent(resolved, code):
    assert found(resolved(code)) == ""


@pytest.mark.parametrize(
    ("table", "key", "expected"),
    [
        ("{ read(d) { use(d.s.get('a')) }, list: (d) => d.s.describe() }", "job.type", "error:get"),
        ("{}; steps.read = (d) => use(d.s.get('a'))", "job.type", "error:get"),
        ("{ read: (d) => use(d.own.get('a')) }", "job.type", ""),
        ("{ read: (d) => use(d.s.get('a')), list() {} }", "'list'", ""),
        ("{ true: (d) => use(d.s.get('a')), false() {} }", "!c.settings.configure", ""),
        # The key may tell the hosts apart.
        ("{ old: (d) => use(d.s.get('a')), now: (d) => d.s.configure() }", "mode", "note:get"),
        ("{ 1: (d) => use(d.s.get('a')), 2() {} }", "hostVersion()", "note:get"),
    ],
)
def test_a_service_is_followed_through_a_table_of_functions(resolved, table, key, expected):
    body = f"const steps = {table}; const step = steps[{key}]; step({{ s: c.settings, own: new Map() }})"
    assert found(resolved(applied(body))) == expected


def test_a_session_is_followed_into_other_files_but_not_into_one_for_the_old_host(resolved):
    code = "import { count } from './part.js';" + heard("use(count(s))")
    code += f"\nif (1) try {{ use(await import('./old.js')) }} catch {{ use = await import('{LLM}') }}"
    part, old = "\nexport const count = (one) => one.events.length", f"import '{GONE}'"
    resolution = resolved(code, part=part, old=old)
    assert found(resolution) == "error:events"
    assert [(loss.file, loss.line) for loss in resolution.losses if loss.key == "events"] == [("part.js", 2)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("use(c.store.getSnapshot().current)", "error:current"),
        ("h.createElement(({ c }) => c.store.getSnapshot().current.id, { c })", "error:current"),
        (
            "h.createElement((p) => p.s.getSnapshot().current.id, Object.assign({}, x, { s: c.store }))",
            "error:current",
        ),
        (f"use(r('{LLM}').CallId)", "error:CallId"),
        (f"const m = __toESM(r('{LLM}'), 1); (0, m.CallId)(1)", "error:CallId"),
        ("c.slots.inject('old', draw)", "error:old"),
        ("c.slots.inject('old', draw); c.slots.inject('new', draw)", ""),
        ("use(c.store.getSnapshot().ids, ref.current.id)", ""),
    ],
)
def test_a_minified_browser_half_is_followed(resolved, body, expected):
    factory = f"r=>{{var n={{}};function a(c){{{body}}}return n.apply=a,n}}"
    bundle = f"window.__ModuleLoader__.load({{id:'p',factory:{factory}}})"
    assert found(resolved(bundle, in_browser=True)) == expected


def test_a_use_that_cannot_be_resolved_is_counted_apart(resolved):
    resolution = resolved(applied("c.settings.describe();\nc.settings[pick()]();\nhandOver(c)"))
    assert (resolution.resolved, resolution.unresolved) == (3, (("index.js", 2), ("index.js", 3)))
