import pytest

from dshrig.base.errors import InputError
from dshrig.portability.scan import scan, scan_package

TYPES = "import { type Context as C, Service } from '@deepseek-ai/cordis'\n"
NEEDS_JOBS = "export function apply(ctx) { ctx.jobs }"


@pytest.mark.parametrize(
    ("code", "status", "seams"),
    [
        ("export const answer = 1", "not-plugin", ""),
        ("function apply(ctx) {}", "portable", ""),
        ("const apply = (c) => c.tools.anything", "portable", "tools"),
        ("x = { 'apply': function (c, d) { c.on; d.jobs } }", "portable", "on"),
        ("class A { apply(c) { c.fs.stat() } }", "host-bridged", "fs fs.stat"),
        ("function apply(c) { c.shell.start() }", "partial", "shell shell.start"),
        ("function apply(c) { c.plugin() }", "unsupported", "plugin"),
        (TYPES + "function f(a, c: C) { return () => c.jobs }", "unsupported", "jobs"),
        (TYPES + "type F = (c: C) => void", "portable", ""),
        (TYPES + "function f(c: C | null) { c.jobs }", "not-plugin", ""),
        ("import { Context } from 'koa'; function f(c: Context) { c.body }", "not-plugin", ""),
        (TYPES + "class A extends Service { f() { this.ctx.llm } }", "portable", "llm"),
        (TYPES + "class A extends Service {}; class B extends A { f() { this.ctx.jobs } }", "portable", ""),
        ("export const inject = ['tools', 'jobs.start']", "partial", "jobs tools"),
        ("class A { static inject = ['web']; }; class B { inject = ['jobs'] }", "portable", "web"),
        ("x = { inject: ['jobs'] }", "unsupported", "jobs"),
        ("function apply(c) { [].map((c) => c.jobs); let t: typeof c.jobs }", "portable", ""),
        # Its weaknesses are part of the rules.
        ("function apply(c) { { const c = canvas(); c.fill() } }", "unsupported", "fill"),
        ("function apply(patch) { patch.hunks }", "unsupported", "hunks"),
        (
            "function apply(c) { const { jobs } = c; c['jobs']; (c as any).jobs; c.get('jobs') }",
            "portable",
            "get",
        ),
        ("export const inject = ['jobs'] as const", "not-plugin", ""),
        ("const inject = ['jobs']; export { inject }", "not-plugin", ""),
        ("export default function (ctx) { ctx.jobs }", "not-plugin", ""),
        ("export function apply({ jobs }) {}", "not-plugin", ""),
    ],
)
def test_each_rule(package, code, status, seams):
    found = scan_package(package(code), "clat-v2")
    assert (found.status, [seam.name for seam in found.seams]) == (status, seams.split())


@pytest.mark.parametrize(
    ("statement", "is_followed"),
    [
        ("import type { T } from './other'", True),
        ("export * from './other.ts'", True),
        ("export type * from './other.ts'", True),
        ("import './other.js'", False),
        ("await import('./other.ts')", False),
    ],
)
def test_one_package_is_read_from_its_entry(package, statement, is_followed):
    found = scan_package(package({"src/index.ts": statement, "src/other.ts": NEEDS_JOBS}), "clat-v2")
    assert found.status == ("unsupported" if is_followed else "not-plugin")


def test_one_package_without_an_entry_is_refused(package):
    with pytest.raises(InputError, match="has no entry"):
        scan_package(package({"src/other.ts": NEEDS_JOBS}), "clat-v2")


def test_a_checkout_is_read_by_folder(package, tmp_path):
    package({"src/deep/unreached.ts": NEEDS_JOBS}, "a", name="source")
    package({"lib/built.js": NEEDS_JOBS}, "a/b", name="built")
    unread = ("index.js", "lib/index.js", "src/tests/a.ts", "src/a.d.ts")
    package(dict.fromkeys(unread, NEEDS_JOBS), "c", name=None)
    for skipped in (".hidden", "node_modules/x", "tests/x", "dist"):
        package(NEEDS_JOBS, skipped)
    package({"package.json": "{"}, "broken")

    assert [(each.name, each.directory, each.status) for each in scan(tmp_path, "clat-v2").packages] == [
        ("built", "a/b", "unsupported"),
        ("c", "c", "not-plugin"),
        ("source", "a", "unsupported"),
    ]
