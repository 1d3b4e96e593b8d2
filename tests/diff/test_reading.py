"""Packages are read by a real Node, from a host made for the test."""

import json

import pytest

from dshrig.diff.read_packages import read_packages
from dshrig.diff.syntax import declared_private
from dshrig.hosts.host import Host, HostPackage

NAME = "@deepseek-ai/sample"
FILES = {
    "index.js": """
        class Base { inherited() {} base = 1 }
        export class Box extends Base {
          static make() {}
          declared; #secret
          constructor() { super(); this.assigned = function () { this.foreign = 1 } }
          get size() { throw new Error() }
        }
        export const plain = 1
    """,
    "dies.js": "process.kill(process.pid, 'SIGKILL')",
    "exits.js": "process.exit(0)",
    "throws.js": "throw new Error('no')",
    "client.js": """window.__ModuleLoader__.load({ factory(require) {
        const { Component, memo } = require('react')
        return { View: class View extends Component { render() {} }, Row: memo(() => null) }
    } })""",
    "api/one.js": "export const one = 1",
}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    (root / "api").mkdir()
    for name, text in FILES.items():
        (root / name).write_text(text, "utf-8")
    exports = {
        f"./{name}": f"./{name}.js" for name in ("dies", "exits", "throws", "absent", "client", "api/*")
    }
    manifest = {"name": NAME, "type": "module", "exports": {".": "./index.js", **exports}}
    (root / "package.json").write_text(json.dumps(manifest), "utf-8")
    host = Host(
        "1.0.0", "npm", root, root / "index.js", False, {NAME: HostPackage(root, "1")}, frozenset(), "x"
    )
    return read_packages(host)[NAME].modules


def test_every_form_of_member_is_found(modules):
    box = modules["."].exports["Box"]
    assert {name: member.form for name, member in box.members.items()} == {
        "inherited": "method",
        "size": "accessor",
        **dict.fromkeys(("base", "declared", "assigned"), "field"),
    }
    assert list(box.statics) == ["make"]
    assert modules["."].exports["plain"] is None


def test_a_module_that_fails_costs_only_itself(modules):
    assert [path for path, module in modules.items() if module.unread] == [
        "./dies",
        "./exits",
        "./throws",
        "./absent",
    ]
    assert list(modules["./api/one"].exports) == ["one"]


def test_a_browser_bundle_is_read(modules):
    assert list(modules["./client"].exports) == ["View", "Row"]
    assert list(modules["./client"].exports["View"].members) == ["render"]


def test_private_members_come_from_declarations(tmp_path):
    first, second = tmp_path / "a.d.ts", tmp_path / "b.d.ts"
    first.write_text(
        "export declare class A { private x; private y; protected z(): void; private get w(); }", "utf-8"
    )
    second.write_text("export declare abstract class A { y: number; private static readonly v; }", "utf-8")
    assert declared_private([first, second]) == {"A.x", "A.w", "A.v"}
