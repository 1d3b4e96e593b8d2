"""Each form is tried with a service that is served and with one that is not."""

import pytest

from dshrig.javascript import source
from dshrig.portability.scan import scan_package

CORDIS = "import { Context, Service } from '@deepseek-ai/cordis'\n"
SEVENTEEN = "[" + "{}," * 17 + "]"
BARE_TOOL = "{ execute: (args, exec) => exec.agent?.id }"


def plugin(body, before=""):
    return f"{before}\nexport async function apply(ctx, config) {{\n{body}\n}}\n"


def tool(body):
    return plugin(f"ctx.tools.register({{ name: 't', parameters: {{}}, execute(args, exec) {{ {body} }} }})")


def unsupported(found):
    return {seam.name for seam in found.unsupported}


FORMS = {
    "dotted": plugin("ctx.NAME"),
    "destructured": plugin("const { NAME: it } = ctx"),
    "destructured with a default": plugin("const { NAME = null } = ctx"),
    "destructured rest": plugin("const { logger, ...rest } = ctx; rest.NAME"),
    "destructured parameter": "export function apply({ NAME }) {}",
    "alias": plugin("const a = ctx; let b; b = a; b.NAME"),
    "either": plugin("(config.other ?? ctx).NAME"),
    "subscript": plugin("ctx['NAME']"),
    "constant subscript": plugin("ctx[KEY]", "const KEY = 'NAME'"),
    "get": plugin("ctx.get('NAME')"),
    "get by a helper": plugin("const find = (name) => ctx.get(name); find('NAME')"),
    "get in a loop": plugin("for (const name of ['logger', 'NAME']) ctx.get(name)"),
    "destructured get": plugin("const { get } = ctx; get('NAME')"),
    "bound get": plugin("const get = ctx.get.bind(ctx); get('NAME')"),
    "root": plugin("ctx.root.extend().NAME"),
    "reflect.get": plugin("ctx.reflect.get('NAME')"),
    "in": plugin("if ('NAME' in ctx) {}"),
    "cast": plugin("(<any>(ctx as unknown)!)?.NAME"),
    "helper": plugin("use(1, ctx)", "function use(n, c) { c.NAME }"),
    "helper by call": plugin("use.call(null, ctx)", "function use(c) { c.NAME }"),
    "recursive helper": plugin("use(ctx)", "function use(c) { use(c); c.NAME }"),
    "rest helper": plugin("use(ctx)", "function use(...all) { for (const c of all) c.NAME }"),
    "returned": plugin("same(ctx).NAME", "const same = (c) => c"),
    "in options": plugin("use({ ctx })", "function use({ ctx: c }) { c.NAME }"),
    "in nested options": plugin("use({ a: { b: ctx } })", "function use(o) { o.a.b.NAME }"),
    "in an object's this": plugin("const o = { ctx, run() { this.ctx.NAME } }"),
    "in module state": plugin("state.c = ctx", "const state = {}; function later() { state.c.NAME }"),
    "in a module variable": plugin("kept = ctx", "let kept; function later() { kept.NAME }"),
    "in a field": plugin("new A(ctx)", "class A { #c; constructor(c) { this.#c = c } f() { this.#c.NAME } }"),
    "in a parameter property": plugin("new A(ctx).c.NAME", "class A { constructor(readonly c) {} }"),
    "through a getter": plugin(
        "new A(ctx)", "class A { constructor(private c) {} get g() { return this.c } f() { this.g.NAME } }"
    ),
    "through a method": plugin("new A().use(ctx)", "class A { use(c) { c.NAME } }"),
    "through a fiber": plugin("const fiber = await ctx.plugin(() => {}); fiber.ctx.NAME"),
    "through a fiber's then": plugin("ctx.plugin(() => {}).catch(() => {}).then((f) => { f.ctx.NAME })"),
    "through an awaited fiber": plugin("(await ctx.plugin(() => {}).await()).parent.NAME"),
    "field by a constant": plugin(
        "new A(ctx)[KEY].NAME", "const KEY = 'c'; class A { constructor(public c) {} }"
    ),
    "field in a copy": plugin("({ ...new A(ctx) }).c.NAME", "class A { constructor(public c) {} }"),
    "get by call": plugin("ctx.get.call(ctx, 'NAME')"),
    "through a setter": plugin("const o = { set c(it) { it.NAME } }; o.c = ctx"),
    "borrowed method": plugin("const o = { ctx, run }", "function run() { this.ctx.NAME }"),
    "visited list": plugin("[ctx].forEach((_, at, all) => { all[at].NAME })"),
    "hook by index": plugin("const l = [() => {}]; l[1] = (c) => { c.NAME }; for (const h of l) h(ctx)"),
    "hook in a member": plugin(
        "const o = { l: [() => {}] }; o.l.push((c) => { c.NAME }); for (const h of o.l) h(ctx)"
    ),
    "hook by a helper": plugin(
        "const l = [() => {}]; add(l); l.forEach((h) => h(ctx))",
        "const add = (l) => l.push((c) => { c.NAME })",
    ),
    "hook by an alias": plugin("const o = { f() {} }; const p = o; p.f = (c) => { c.NAME }; o.f(ctx)"),
    "inject assigned to": plugin("", "export const inject = {}; inject.NAME = true"),
    "decorator": "import { Inject as I } from 'cordis'; export default class { constructor(ctx) {}"
    " @I('NAME') f() {} }",
    "hoisted var": plugin("{ var c = ctx } c.NAME"),
    "callback of inject": plugin("ctx.inject(['tools'], (inner) => { inner.NAME })"),
    "names of inject": plugin("ctx.inject(['NAME'], () => {})"),
    "child plugin": plugin("ctx.plugin({ apply(c) { c.NAME } })"),
    "child plugin's inject": plugin("ctx.plugin({ inject: ['NAME'], apply() {} })"),
    "inject as const": plugin("", "export const inject = ['NAME'] as const"),
    "inject spread": plugin("", "const base = ['NAME']; export const inject = [...base]"),
    "inject pushed": plugin("", "export const inject = []; inject.push('NAME')"),
    "inject object": plugin("", "export const inject = { NAME: { level: 1 } }"),
    "inject optional": plugin("", "export const inject = { required: [], optional: ['NAME'] }"),
    "bundled": "const inject = ['NAME']; function apply(ctx) {}; export { apply, inject }",
    "minified inject": 'var e=["NAME"],t=e=>{};export{t as apply,e as inject}',
    "minified use": "function t(e){(function(t){t.NAME})(e)}export{t as apply}",
    "default function": "export default function (c) { c.NAME }",
    "default arrow": "export default c => c.NAME",
    "default object": "export default { inject: ['NAME'], apply() {} }",
    "default from a factory": "const make = () => ({ apply(c) { c.NAME } }); export default make()",
    "function's inject": "function p(ctx) {}; p.inject = ['NAME']; export default p",
    "assigned inject": "export default Object.assign((ctx) => {}, { inject: ['NAME'] })",
    "default class": "export default class { constructor(ctx) { ctx.NAME } }",
    "class's inject": "class A { static inject = ['NAME'] }; export default class extends A {}",
    "indirect service": CORDIS
    + "class A extends Service {}; export default class extends A { f() { this.ctx.NAME } }",
    "service of a namespace": "import * as c from 'cordis'; export default class extends c.Service {"
    "f() { const { ctx } = this; ctx.NAME } }",
    "common js": {"lib/index.js": "exports.apply = function (c) { c.NAME }"},
    "common js object": {"lib/index.js": "const inject = ['NAME']; module.exports = { inject, apply() {} }"},
    "common js function": {"lib/index.js": "module.exports = (ctx) => {}; module.exports.inject = ['NAME']"},
    "common js bundle": {
        "lib/index.js": "var o = {}; __export(o, { apply: () => a });"
        "module.exports = __toCommonJS(o); function a(c) { c.NAME }"
    },
    "helper in a source file": {
        "src/index.ts": plugin("use(ctx)", "import { use } from './all.js'"),
        "src/all.ts": "export * from './deep'",
        "src/deep/index.ts": "const f = (c) => c.NAME; export { f as use }",
    },
    "returned across files": {
        "src/index.ts": plugin("all.same(ctx).NAME", "import * as all from './same.js'"),
        "src/same.ts": "export function same(c) { return c }",
    },
    "base class in another file": {
        "src/index.ts": "import B from './base.js'; export default class extends B { f() { this.ctx.NAME } }",
        "src/base.ts": CORDIS + "export default class extends Service { constructor(c) { super(c, 'own') } }",
    },
    "re-exported entry": {"lib/index.js": "export * from './a.js'", "lib/a.js": plugin("ctx.NAME")},
    "dynamic import": {
        "lib/index.js": plugin("const { use } = await import('./a.js'); use(ctx)"),
        "lib/a.js": "export const use = (c) => { c.NAME }",
    },
    "dynamic import and then": {
        "lib/index.js": plugin("import('./a.js').then((m) => m.use(ctx))"),
        "lib/a.js": "export const use = (c) => { c.NAME }",
    },
    "imports from a list": {
        "lib/index.js": plugin(
            "for (const p of await Promise.all(loads)) p.apply(ctx)",
            "const loads = ['a'].map((n) => import(`./${n}.js`))",
        ),
        "lib/a.js": plugin("ctx.NAME"),
    },
    "require": {
        "lib/index.js": "exports.apply = (c) => require('./a')(c)",
        "lib/a.js": "module.exports = (c) => { c.NAME }",
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("service", "missing"), [("web", set()), ("subprocess", {"subprocess"})])
def test_a_service_is_seen_however_it_is_reached(package, form, service, missing):
    files = FORMS[form] if isinstance(FORMS[form], dict) else {"src/index.ts": FORMS[form]}
    found = scan_package(package({name: text.replace("NAME", service) for name, text in files.items()}))

    assert service in {seam.name for seam in found.seams}
    assert unsupported(found) == missing
    assert (found.status == "portable") == (not missing)


@pytest.mark.parametrize(
    "body",
    [
        "{ const ctx = canvas(); ctx.fillRect() }",
        "function draw(ctx) { ctx.fillRect() }",
        "items.map(({ ctx }) => ctx.fillRect())",
        "function draw() { if (a) { var ctx = canvas() } ctx.fillRect() }",
        "for (const ctx of canvases) ctx.fillRect()",
        "try {} catch (ctx) { ctx.message }",
        "switch (a) { case 1: let ctx = canvas(); ctx.fillRect() }",
        "const patch = { apply(hunk) { hunk.lines }, inject: ['styles'] }",
        "// ctx.subprocess\n const text = 'ctx.subprocess'; other.ctx.subprocess",
        "if (ctx && typeof ctx === 'object') new WeakSet().add(ctx)",
        "let kind: typeof ctx.subprocess",
        "ctx.provide('own', {}); ctx.own.run()",
        "ctx.on('own/done', () => {}); ctx.emit('own/done')",
        "ctx.on('system-prompt/assemble', () => {})",
        "const fiber = ctx.plugin(() => {}); ctx.effect(() => () => fiber.dispose())",
        "ctx.llm.stream({ ...{ system }, messages: [{ tools: 1, content: [{ type: 'text' }] }] })",
        "ctx.userQuestions.ask({ questions: [" + "{ options: [a] }," * 16 + "] })",
        "class A { constructor(public c) { this.f = this.f.bind(this) } f() {} }; new A(ctx).f()",
        "class A { constructor(public c) {} }; ctx.provide('own', new A(ctx))",
        "class A { constructor(public log) {} }; config.hook(new A(ctx.logger))",
        "class A { #c; constructor(c) { this.#c = c } }; config.hook(new A(ctx))",
        "ctx.systemPrompt.section({ text: `${config.rules}` })",
        "const real = ctx.tools.register; ctx.tools.register = (tool) => real.call(ctx.tools, tool);"
        "ctx.tools.register({ execute(args, exec) { exec.signal } }); ctx.tools.register = real",
        "ctx.tools.register({ execute() {} }); const db = { execute(sql, row) { row.agent } }",
        "ctx.plugin(() => {}).then((fiber) => fiber.dispose()); config.node.parent",
        "class A { constructor(private c) { this[config.key] = 1; this.list[config.at] } }; new A(ctx)",
        "class A { #c; constructor(c) { this.#c = c; Object.assign(this, config)[config.key] } }; new A(ctx)",
        "ctx.logger.info(`${ctx}`)",
        "const o = { f() { this.n++ } }; ctx.effect(o.f.bind(o)); ctx.effect(() => o.f())",
        "const register = ctx.tools.register; register.call(ctx.tools, {})",
    ],
)
def test_a_near_miss_stays_portable(package, body):
    assert scan_package(package(plugin(body))).status == "portable"


@pytest.mark.parametrize(
    ("code", "seam"),
    [
        (plugin("const s = ctx.shell; s.start()"), "shell.start"),
        (plugin("const { shell: { start } } = ctx"), "shell.start"),
        (plugin("ctx.get('sessions')?.create()"), "sessions.create"),
        (plugin("ctx.llm.registerAdapter()"), "llm.registerAdapter"),
        (plugin("ctx.on('tools/pre-execute', () => {})"), "event:tools/pre-execute"),
        (plugin("ctx.once('agent/x', () => {}); ctx.emit('agent/x')"), "event:agent/x"),
        (plugin("ctx.agents.list().forEach((agent) => agent.cancel())"), "agent.cancel"),
        (plugin("ctx.sessions.get(id).append()"), "session.append"),
        (plugin("ctx.provide('tools', {})"), "provide:tools"),
        (plugin("ctx.provide('approval', {})"), "provide:approval"),
        (CORDIS + "export default class extends Service { static provide = 'approval' }", "provide:approval"),
        (plugin("ctx.waterfall('approval/request', {})"), "event:approval/request"),
        (plugin("ctx.llm.stream = () => {}"), "replace:llm.stream"),
        (plugin("ctx.set('tools', {})"), "replace:tools"),
        (plugin("const o = {}; o.tools = config.tools; ctx.llm.stream(o)"), "llm.stream:tools"),
        (plugin("ctx.shell.resolve({ command, env })"), "shell.resolve:env"),
        (plugin("ctx.tools.guard(() => {})"), "tools.guard"),
        (plugin("ctx.systemPrompt.section({ text: (at) => at.agent?.id })"), "prompt.agent"),
        (tool("return exec.agent?.session.header.cwd"), "exec.agent"),
        (plugin(f"ctx.tools.register.call(ctx.tools, {BARE_TOOL})"), "exec.agent"),
        (plugin("ctx.tools.register({ execute() {}, finalizeContent: (e) => e.agent?.id })"), "exec.agent"),
        (plugin("ctx.fs.writeText(file, text, { version })"), "fs.writeText:expected"),
        (plugin("ctx.llm.stream({ messages: [{ content: [{ type: 'image' }] }] })"), "llm.stream:image"),
        (plugin(f"ctx.userQuestions.ask({{ questions: {SEVENTEEN} }})"), "userQuestions.ask:questions"),
        (
            plugin(f"ctx.userQuestions.ask({{ questions: [{{ options: {SEVENTEEN} }}] }})"),
            "userQuestions.ask:options",
        ),
        (plugin("ctx.llm.stream.call(ctx.llm, { tools })"), "llm.stream:tools"),
        (tool("exec.concludeTurn()"), "exec.concludeTurn"),
    ],
)
def test_members_and_events_are_judged_one_by_one(package, code, seam):
    found = scan_package(package(code))
    assert (found.status, unsupported(found)) == ("partial", {seam})


@pytest.mark.parametrize(
    ("code", "status"),
    [
        (plugin("const s = ctx.shell; s.run()"), "host-bridged"),
        (plugin("ctx.agents.roots()[0].session.header.cwd"), "host-bridged"),
        (tool("return fetch(args.url, { signal: exec.signal })"), "portable"),
        (plugin("ctx.subprocess"), "unsupported"),
        ("export function apply() {}", "portable"),
        ("export function apply(patch) { return patch.hunks }", "not-plugin"),
        ("export default function pad(text) { return text.padStart(2) }", "not-plugin"),
        (CORDIS + "export function helper(ctx: Context) { ctx.subprocess }", "not-plugin"),
        ("export type * from './types.ts'\nexport function apply() {}", "portable"),
    ],
)
def test_the_verdict(package, code, status):
    assert scan_package(package({"src/index.ts": code, "src/types.ts": ""})).status == status


@pytest.mark.parametrize(
    ("body", "what"),
    [
        ("helper(ctx)", "escape"),
        ("helper({ deep: [ctx] })", "escape"),
        ("helper(() => ctx)", "escape"),
        ("helper(ctx.shell)", "escape"),
        ("helper.call(ctx)", "escape"),
        ("config.hook(ctx)", "escape"),
        ("config.kept = ctx", "escape"),
        ("globalThis.kept = ctx", "escape"),
        ("new Map().set('a', ctx)", "escape"),
        ("new WeakMap().set(config, ctx)", "escape"),
        ("Reflect.get(ctx, 'subprocess')", "escape"),
        ("(function () { this.subprocess }).call(ctx)", "escape"),
        ("config.hook.call(ctx)", "escape"),
        ("Promise.resolve(ctx).then((c) => c.subprocess)", "escape"),
        ("arguments[0].subprocess", "escape"),
        ("eval(config.code)", "escape"),
        ("ctx.plugin(helper)", "escape"),
        ("ctx.inject(['tools'], helper)", "escape"),
        ("new (class extends helper {})(ctx)", "escape"),
        ("let f = () => {}; f = config.hook; f(ctx)", "escape"),
        ("let f = () => {}; for (f of config.hooks) f(ctx)", "escape"),
        ("const o = { f() {}, [config.key]: helper }; o.f(ctx)", "escape"),
        ("ctx.get.apply(ctx, ['subprocess'])", "escape"),
        ("ctx.plugin(() => {}).then(helper)", "escape"),
        ("helper(ctx.plugin(() => {}))", "escape"),
        ("Promise.all([ctx.plugin(() => {})]).then(([f]) => f.ctx.subprocess)", "escape"),
        ("helper(ctx.tools.register)", "escape"),
        ("helper(ctx.systemPrompt.section)", "escape"),
        ("class A { constructor(private c) { Object.values(this) } }; new A(ctx)", "escape"),
        ("class A { constructor(private c) { (this as any)[config.key] } }; new A(ctx)", "computed"),
        ("class A { constructor(public c) {} }; const { [config.key]: it } = new A(ctx)", "computed"),
        ("class A { constructor(public c) {} }; const o = { a: new A(ctx) }; o.a[config.key]", "computed"),
        ("ctx.plugin(() => {})[config.key]", "computed"),
        ("ctx.tools.register(config.tool)", "tool"),
        ("for (const t of [...helper(), { parameters: {}, execute() {} }]) ctx.tools.register(t)", "tool"),
        ("const own = { execute() {} }; ctx.tools.register(new Map([[1, helper]]).get(1))", "tool"),
        ("const own = { execute() {} }; config.register = (t) => ctx.tools.register(t)", "tool"),
        ("const all = new Map(); all.set(1, ctx.plugin(() => {})); helper(all)", "escape"),
        ("config.keep(ctx.plugin(() => {}))", "escape"),
        ("class A { constructor(public c) {} }; new Map([[1, new A(ctx)]]).get(1)[config.key]", "escape"),
        ("class A { constructor(public c) {} }; const a = new A(ctx); helper({ a })", "escape"),
        ("class A { constructor(public c) { config.hook(this) } }; new A(ctx)", "escape"),
        ("class A { constructor(public c) { helper.call(this) } }; new A(ctx)", "escape"),
        ("class A { constructor(public c) {} }; helper(new A(new A(ctx)))", "escape"),
        ("ctx.llm.stream(config.options)", "options"),
        ("ctx.llm.stream({ ...config.options, messages })", "options"),
        ("ctx.userQuestions.ask({ [config.key]: 1 })", "options"),
        ("helper(ctx.llm.stream)", "escape"),
        ("ctx.systemPrompt.section({ text: helper })", "escape"),
        ("ctx.systemPrompt.variable('a', config.value)", "escape"),
        ("ctx.on('system-prompt/assemble', helper)", "escape"),
        ("ctx.emit(config.name)", "computed"),
        ("helper`${ctx}`", "escape"),
        ("const o = { __proto__: ctx }", "escape"),
        ("ctx.effect(function () { this.ctx.subprocess })", "escape"),
        ("ctx.provide(config.name, {})", "computed"),
        ("ctx[config.name]", "computed"),
        ("ctx.get(config.name)", "computed"),
        ("let name = 'to'; name += config.rest; ctx.get(name)", "computed"),
        ("ctx.on(config.name, () => {})", "computed"),
        ("const { [config.name]: it } = ctx", "computed"),
        ("ctx.inject(config.names, () => {})", "inject"),
        ("ctx.tools.register(helper)", "tool"),
        ("await import('./absent.js')", "import"),
        ("const = = 1", "syntax"),
    ],
)
def test_what_cannot_be_proven_is_never_portable_and_says_where(package, body, what):
    found = scan_package(package(plugin(body, "import { helper } from 'elsewhere'")))

    assert found.status in ("partial", "unsupported")
    assert (f"unproven:{what}", "src/index.ts", 3) in {(s.name, s.file, s.line) for s in found.unsupported}


@pytest.mark.parametrize(
    "body", ["exec.agent.session.append()", "const { session: s } = exec.agent!; s.append()"]
)
def test_a_tool_that_writes_to_its_session_is_seen(package, body):
    assert "session.append" in unsupported(scan_package(package(tool(body))))


def test_a_tool_that_cannot_be_told_may_be_any_of_the_package(package):
    found = scan_package(package(plugin(f"ctx.tools.register(new Map([[1, {BARE_TOOL}]]).get(1))")))
    assert unsupported(found) == {"unproven:tool", "exec.agent"}


def test_a_file_over_the_limit_is_unproven(package, monkeypatch):
    folder = package({"src/index.ts": plugin("", "import './big.js'"), "src/big.ts": "//" + "x" * 200})
    assert scan_package(folder).status == "portable"
    monkeypatch.setattr(source, "MAX_SOURCE_BYTES", 200)
    assert [(seam.name, seam.file) for seam in scan_package(folder).seams] == [
        ("unproven:file", "src/big.ts")
    ]


def test_deep_nesting_is_unproven_and_no_crash(package):
    chain = "".join(f"const f{n + 1} = f{n};" for n in range(2000))
    found = scan_package(package(plugin("f2000(ctx)", f"const f0 = (c) => c.subprocess; {chain}")))
    assert unsupported(found) == {"unproven:escape"}


def test_only_what_the_entry_reaches_counts(package):
    files = {
        "src/index.ts": plugin("", "import type { T } from './invariant.js'"),
        "src/invariant.ts": CORDIS + "export const apply = (ctx: Context) => ctx.invariants",
    }
    assert scan_package(package(files)).status == "portable"


def test_the_build_counts_where_there_is_one(package):
    found = scan_package(package({"src/index.ts": plugin(""), "lib/index.js": plugin("\nctx.jobs")}))
    assert [(seam.name, seam.file, seam.line) for seam in found.seams] == [("jobs", "lib/index.js", 4)]


def test_an_entry_that_is_missing_or_outside_is_unproven(package):
    package({"index.js": plugin("")}, folder="other")
    for main in ("lib/index.js", "../other/index.js"):
        assert unsupported(scan_package(package({}, main=main))) == {"unproven:entry"}


def test_a_browser_half_is_unsupported(package):
    folder = package(plugin("ctx.tools"), dsh={"client": {"platform": "web"}})
    (seam,) = scan_package(folder).unsupported
    assert seam.name == "browser"
    assert '"client"' in (folder / seam.file).read_text().splitlines()[seam.line - 1]


def test_a_bundle_is_what_its_rows_load(package):
    patch = """- insert:
    - { id: a, name: plugin/extra, inject: [settings] }
    - { id: b, name: other }
    - { id: c, name: plugin/absent }
- { id: host-row, disabled: true }
"""
    folder = package(
        {"patch.yml": patch, "src/index.ts": plugin("ctx.skills"), "src/extra.ts": plugin("ctx.jobs")},
        exports={".": "./lib/index.js", "./extra": "./lib/extra.js"},
        dsh={"bundle": {"patch": "./patch.yml"}},
    )
    assert [(seam.name, seam.file, seam.line) for seam in scan_package(folder).seams] == [
        ("jobs", "src/extra.ts", 3),
        ("patch:host-row", "patch.yml", 5),
        ("row:other", "patch.yml", 3),
        ("settings", "patch.yml", 2),
        ("unproven:entry", "patch.yml", 4),
    ]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"patch.yml": "- ["},
        {"patch.yml": "- insert: [{ name: plugin, config: { a: !!js ctx.jobs } }]"},
        {"patch.yml": "- &a { insert: [*a] }"},
    ],
)
def test_a_patch_that_cannot_be_followed_is_unproven(package, files):
    folder = package({"src/index.ts": plugin(""), **files}, dsh={"bundle": {"patch": "patch.yml"}})
    assert unsupported(scan_package(folder)) == {"unproven:patch"}
