"""Rewritten code on a real Node, against two made-up hosts."""

import json
import re
import subprocess
from pathlib import Path

import msgspec
import pytest

from dshrig.checks import trace
from dshrig.checks.trace.course import Code, Course, Spot
from dshrig.checks.trace.losses import Comparison
from dshrig.checks.trace.result import Sighting
from dshrig.checks.trace.scripts import rewrite, rewritten
from dshrig.tools import toolchain

RECORDER = Path(trace.__file__).with_name("recorder.mjs").as_uri()
RUNNER = f"""
import {{ record, sightings }} from '{RECORDER}'
import {{ json }} from 'node:stream/consumers'
const {{ recorders, runs }} = await json(process.stdin)
record(recorders)
const results = []
for (const [code, host] of runs) {{
  const from = sightings.length
  const result = await (0, eval)(code)((0, eval)(host)).catch((error) => `threw ${{error.message}}`)
  results.push([result ?? null, sightings.slice(from)])
}}
console.log(JSON.stringify(results))
"""
OLD = """({
  rows: () => [{ id: 1, cwd: '/w' }],
  events: [{ type: 'start', seq: 1 }, { type: 'chunk', text: 'a', seq: 2 }],
  tools: [{ name: 'bash' }, { name: 'edit' }], settings: { get: () => 'de', version: 1 }, find: undefined,
  query: (selector) => (selector.includes('textarea') ? { focus() {} } : null), count: () => [1], send() {},
  load: async () => 'text', Input() {}, check: () => ({ error: 'bad' }),
  require: () => ({ join: () => 'a/b' }),
  log: [{ type: 'ask/end', cost: 1 }, { type: 'say/part', part: { cost: 2 } }, { type: 'say/end', cost: 2 }],
})"""
NEW = """({
  rows: () => [{ id: 1, header: { cwd: '/w' } }], events: [{ type: 'start', seq: 1 }],
  frames: [{ text: 'a' }],
  tools: [{ name: 'bash' }], settings: { read: () => 'de', version: 2 },
  query: (selector) => (selector.includes('editor') ? { focus() {} } : null),
  count: async () => [1], send() {},
  load: async () => { throw new Error('unknown key') }, Input: { render() {} }, check: () => ({}),
  require: () => { throw new Error('no such module') },
  log: [{ type: 'ask/end', cost: 1 }, { type: 'say/end', cost: 2 }],
})"""
COSTS = """function costOf(one) {
  if (one.type === '%s') return { %s: one.cost }
  if (one.type === 'say/part') return { cost: one.part.cost }
}
ctx.send(ctx.log.map(costOf))"""
OPTIONAL = """const { require } = ctx
let api = null
try { api = require('paths') } catch { api = null }
function open() { %s }
ctx.send(open); if (ctx.tools[1]) ctx.send()"""
LOSSES = {
    """const { require } = ctx; let api
    function load() { try { api = require('paths') } catch {} }
    function open() { if (!api) return; ctx.send(api.join()) }
    load(); ctx.send(open)""": "swallowed",
    OPTIONAL % "if (!api) return; ctx.send(api.join())": "swallowed",
    COSTS % ("say/end", "cost"): "spare",
    COSTS % ("say/end", "total"): "unmatched",
    COSTS % ("ask/end", "cost"): "unmatched",
    "const draw = (own) => ctx.send(own.folder), [row] = ctx.rows(); draw({ folder: row.cwd })": "absent",
    "if (ctx.rows().filter((row) => row.cwd === '/w').length) ctx.send('some')": "absent",
    "for (const { cwd } of ctx.rows()) if (cwd) ctx.send(cwd)": "nothing",
    "const [row] = ctx.rows(); const { cwd } = row; ctx.send(cwd)": "absent",
    "const [row] = ctx.rows(); ctx.send({ folder: row.cwd })": "absent",
    "if (ctx.rows().at(0).cwd) ctx.send()": "absent",
    "const rows = ctx.rows(); ctx.send({ folder: rows?.[0]?.cwd })": "absent",
    "await ctx.load().then(ctx.send, () => {})": "swallowed",
    "const box = ctx.query('textarea'); box?.focus()": "nothing",
    "ctx.settings.get?.('language')": "absent",
    "if (typeof ctx.settings.get !== 'function') return; ctx.send('x')": "absent",
    "for (const event of ctx.events) if (event.type === 'chunk') ctx.send(event.text)": "unmatched",
    "for (const { type } of ctx.events) switch (type) { case 'chunk': ctx.send() }": "unmatched",
    """let seq, text
    for (const one of ctx.events)
      if (one.type === 'chunk') text = one.text; else seq = one.seq""": "unmatched",
    "ctx.query('textarea')?.focus()": "nothing",
    "const found = ctx.count(); if (found[0]) ctx.send()": "retyped",
    "try { ctx.send(ctx.settings.get('language')) } catch {}": "swallowed",
    "await ctx.load().then((text) => ctx.send(text)).catch(() => {})": "swallowed",
}
NEAR_MISSES = [
    "const { require } = ctx; let way = 1; try { require('paths'); way = 2 } catch {}; ctx.send(way)",
    """const kept = [{}]; function keep(list, kind) { list.push({ kind }) }
    if (ctx.tools[1]) keep(kept, 'spare')
    for (const one of kept) if (one.kind === 'spare') ctx.send(one)""",
    """function pack(kind) { return JSON.stringify([{ kind }]) }
    const stored = JSON.parse([pack('other'), pack('spare')][ctx.tools.length - 1])
    for (const one of stored) if (one.kind === 'spare') ctx.send(one)""",
    OPTIONAL % "if (api && api.join) return api.join(); return ctx.rows()",
    "if (ctx.tools[1]?.name) ctx.send()",
    "const rows = ctx.rows(); ctx.send({ folder: rows[0].cwd ?? rows[0].header.cwd })",
    "const found = await\nctx.count(); if (found[0]) ctx.send(); if (ctx.tools[1]) ctx.send()",
    "const draw = (own) => ctx.send(own.id), [row] = ctx.rows(); draw({ id: 1, folder: row.cwd || null })",
    "let seq; for (const one of ctx.events) if (one.type === 'chunk') seq = one.seq; else seq = one.seq",
    "if (ctx.rows().filter((row) => (row.header ?? row).cwd === '/w').length) ctx.send('some')",
    "const [row] = ctx.rows(), own = '/x'; ctx.send(row.cwd ?? own); if (ctx.tools[1]) ctx.send()",
    "const get = ctx.settings.get?.bind(ctx.settings) ?? ((key) => ctx.settings.read(key)); ctx.send(get)",
    "const get = ctx.settings.get || (() => ctx.settings.read()); if (ctx.tools[1]) ctx.send()",
    "const [row] = ctx.rows(); ctx.send(row.cwd ?? row.header.cwd)",
    "const [row] = ctx.rows(); const old = row.cwd, { id } = row; ctx.send(old ? old : id)",
    "const [row] = ctx.rows(); if (row.cwd) console.error(String(row.cwd))",
    "const { error } = ctx.check(); if (error) ctx.send(error)",
    "if (ctx.settings.get) ctx.settings.get('language'); else ctx.settings.read('language')",
    "try { ctx.send(ctx.settings.get('language')) } catch { ctx.send(ctx.settings.read('language')) }",
    "let language = 'en'; try { language = ctx.settings.get('language') } catch {}; ctx.send(language)",
    """const hear = (text) => ctx.send(text)
    const fromLog = (event) => { if (event.type === 'chunk') hear(event.text) }
    ctx.events.forEach(fromLog); ctx.frames?.forEach((frame) => hear(frame.text))""",
    "for (const tool of ctx.tools) if (tool.name === 'edit') ctx.send('it can edit')",
    "ctx.query('textarea, .editor')?.focus()",
    "const show = (own) => own.force && ctx.send(); show({}); if (ctx.tools[1]) show({ force: true })",
    "const { Input } = ctx; ctx.send(Input); if (ctx.tools[1]) ctx.send()",
    "const walk = (list) => list.some((one) => one.type === 'chunk' && walk([])); walk(ctx.events)",
]
TRICKY = [
    "class A { #x = 1; get x() { return this.#x } } return new A().x",
    "const o = { n: 4, f() { return this.n } }; return [(o.f)(), o?.f?.(), (o?.f)(), 8/o.n/2, o.no?.a.b.c]",
    "const o = { C: class { v = 1 }, k: 1 }; delete o.k; o.i = 1; o.i++; return [new o.C().v, o]",
    "const o = {}; [o.a, { b: o.b = 2 }] = [1, {}]; for (o.c of [3]); return o",
    "const f = ({ a }, { b: { c } = { c: 2 } } = {}) => ({ a, c }); return [f({ a: 1 }), f.name, `${f}`]",
    "const out = []; for (const { a } of [{ a: 1 }]) { const a = 2; out.push(a) } return out",
    "let reads = 0; const o = { get v() { reads += 1; return 1 } }; o.v; o.v === 'x'; return reads",
    "const t = { s: 'é😀', tag(parts) { return this.s + parts[0] } }\r\nreturn t.tag`x`\r\n// end\n",
    "function* g(o) { yield* o.list; return o.end } return [...g({ list: [1], end: 2 })]",
    "try { null.x } catch { try { throw 1 } catch ({ message }) { return [1, 2], 3 } }",
    "const ran = []; Promise.reject(1).catch(() => ran.push(1)); await 0; ran.push(2); return ran",
    "const o = { f: () => ({ a: { b: 1 } }) }; return [o.f().a.b, (await o.f()).c, o.g?.().a.b]",
    "let text = await\nctx.load(), size = text.length; return [text, size]",
    "let\nrows = ctx.rows(), size = rows.length; return size",
    "const o = { p: Promise.resolve(1), f: async () => 2 }; return [await (o).p, await (o)?.f()]",
    "const o = { f: async () => ({ v: 1 }) }; return await (0, o.f)().v ?? await [o.f()].length",
    "ctx.settings.missing()",
    "ctx.settings?.missing(1)",
    "for (const one of ctx.nothing);",
    "const { a } = ctx.nothing",
    "return [...ctx.nothing]",
]


def script_of(body, name):
    return rewrite(name, f"(async function (ctx) {{\n{body}\n}})".encode())


def run(scripts, runs):
    question = json.dumps({"recorders": [script.recorder for script in scripts], "runs": runs})
    command = [toolchain.node(), "--input-type=module", "-e", RUNNER]
    return json.loads(
        subprocess.run(command, input=question, capture_output=True, text=True, check=True).stdout
    )


def course(script, outcome):
    assert not str(outcome[0]).startswith("threw")
    sightings = msgspec.convert(outcome[1], list[Sighting])
    return Course([(Spot(script.path, script.sites[one.site]), one) for one in sightings])


@pytest.fixture(scope="module")
def kinds():
    scripts = {body: script_of(body, f"{index}.js") for index, body in enumerate([*LOSSES, *NEAR_MISSES])}
    before, after = (
        run(scripts.values(), [[one.code, host] for one in scripts.values()]) for host in (OLD, NEW)
    )

    def compare(script, old, new):
        code = Code([script])
        comparison = Comparison(code, course(script, old), course(script, new))
        return [loss.kind for loss in comparison.losses()]

    return dict(zip(scripts, map(compare, scripts.values(), before, after), strict=True))


@pytest.mark.parametrize("body", LOSSES)
def test_a_silent_loss_is_found(kinds, body):
    assert kinds[body] == [LOSSES[body]]


@pytest.mark.parametrize("body", NEAR_MISSES)
def test_a_fallback_or_the_hosts_content_stays_silent(kinds, body):
    assert kinds[body] == []


@pytest.mark.parametrize(
    ("body", "is_shown"),
    [
        ("if (one.type === 'chunk') { if (one.text) ctx.send() }", True),
        ("if (one.type === 'chunk') { if (one.thought) ctx.send() }", False),
        ("if (one.type !== 'chunk') continue; if (one.text) ctx.send()", True),
        ("if (one.type !== 'chunk') continue; if (one.thought) ctx.send()", False),
    ],
)
def test_a_match_shows_nothing_where_none_of_the_work_behind_it_ran(body, is_shown):
    script = script_of(f"for (const one of ctx.events) {{ {body} }}", "a.js")
    seen = course(script, run([script], [[script.code, OLD]])[0])
    (test,) = (spot for spot in seen.seen if spot.site.kind == "test")
    assert seen.has_shown(test, Code([script])) is is_shown


def test_rewritten_code_gives_the_same_values_and_the_same_errors():
    scripts = [script_of(body, f"{index}.js") for index, body in enumerate(TRICKY)]
    written = [Code([script]).written[script.path] for script in scripts]
    plain = run([], [[code, OLD] for code in written])
    traced = run(scripts, [[script.code, OLD] for script in scripts])
    assert [result for result, _ in traced] == [result for result, _ in plain]
    assert all(sightings for _, sightings in traced[:-5])
    assert [script.code.count("\n") for script in scripts] == [code.count("\n") for code in written]


def test_a_bundled_library_and_a_file_that_does_not_parse_run_as_they_are():
    bundle = b"//#region node_modules/zod/index.js\nfunction a(x) { return x.y }\n//#endregion\nb(c.d)\n"
    assert {site.line for site in rewrite("a.js", bundle).sites} == {4}
    assert rewrite("a.js", b"function (") is None


def test_a_file_that_the_grammar_misreads_runs_as_it_is():
    files = {
        "would-not-compile.js": b"run = () => {}\n[a, b] = c.d",
        "would-call-a-number.js": b"count++\n(run)()",
        "does-not-compile.js": b"let a = b.c; let a",
        "module.js": b"import a from 'absent'; export const run = () => {};\n[a.b] = await a.c",
        "script.js": b"count++;\n(run)(); process.exit(1); return",
    }
    assert [script.path for script in rewritten(files)] == ["module.js", "script.js"]


def test_a_compared_credential_is_not_kept():
    body = "const key = 'hunter', KEY_1 = key; key === '' || key === KEY_1; ({ code: 'sk-4242' }).code === ''"
    script = script_of(body, "a.js")
    ((_, sightings),) = run([script], [[script.code, OLD]])
    assert {"match", "other"} <= {one["saw"] for one in sightings}
    assert not re.search("hunter|4242", json.dumps(sightings))
