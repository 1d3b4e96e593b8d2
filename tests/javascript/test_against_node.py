"""Node itself says what each module exports and where each import leads."""

import json
import subprocess
from pathlib import Path

import pytest

from dshrig.hosts.obtain import obtain
from dshrig.javascript.graph import ModuleGraph, Unresolved
from dshrig.javascript.modules import read_module
from dshrig.tools import toolchain


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def ask_node(folder, specifiers):
    """By specifier, the file and export names of a real import, or None where it fails."""
    script = folder / "ask.mjs"
    script.write_bytes(Path(__file__).with_name("ask.mjs").read_bytes())
    return json.loads(subprocess.check_output([toolchain.node(), script, *specifiers], cwd=folder))


def test_exports_are_those_of_a_real_import(tmp_path):
    modules = {
        "declared.mjs": "export const a = 1, b = 2\nexport async function* c() {}\nexport class D {}",
        "patterns.mjs": "export const { a, b: c, d = 1, e: [f, ...g] = [], ['h']: i = 2, ...j } = {}",
        "clauses.mjs": "let a\nexport { a, a as b, a as 'c d', a as default, a as type, /* e */ }",
        "default.mjs": "\ufeffexport default function named() {}\r\nexport let 名字",
        "star.mjs": "export * from './default.mjs'\nexport * as all from './clauses.mjs'",
        "cycle.mjs": "export * from './back.mjs'\nexport const a = 1",
        "back.mjs": "export * from './cycle.mjs'\nexport const b = '; export const c = 1' // export let d",
        "typed.mts": "export type A = 1\nexport interface B {}\nexport { type A as C }\nexport let d: A",
    }
    write(tmp_path, modules)
    graph = ModuleGraph(tmp_path, {})
    real = ask_node(tmp_path, [f"./{name}" for name in modules])
    assert {f"./{name}": graph.exports(tmp_path / name) for name in modules} == {
        name: set(answer["names"]) for name, answer in real.items()
    }


def test_imports_lead_where_nodes_do(tmp_path):
    manifests = {
        "bare": {},
        "main": {"main": "lib/a"},
        "odd": {"main": 5},
        "text": {"exports": "./lib/a.js"},
        "no-dot": {"exports": "lib/a.js"},
        "@s/if": {"exports": {"require": "./index.js", "node": {"types": "./x"}, "import": "./lib/a.js"}},
        "withheld": {"exports": {"node": None, "default": "./index.js"}},
        "list": {"exports": [{"browser": "./index.js"}, "./lib/a.js"]},
        "star": {"exports": {"./*": "./lib/*.js", "./x/*.js": "./lib/*.js", "./b*": None}},
    }
    for name, manifest in manifests.items():
        files = {"package.json": manifest, "index.js": "", "lib/a.js": "", "lib/bb.js": ""}
        write(tmp_path / "node_modules" / name, files)
    write(tmp_path, {"a b.mjs": ""})
    specifiers = [
        *manifests,
        "star/a",
        "star/x/a.js",
        "star/bb",
        "main/lib/a.js",
        "main/lib/a",
        "text/index.js",
    ]
    specifiers += ["absent", "./a%20b.mjs", "./a b.mjs?x", "./a b.mjs#x", "./a b", "./" + "x" * 300]
    graph = ModuleGraph(tmp_path, {})
    ours = {specifier: graph.resolve(specifier, tmp_path) for specifier in specifiers}
    assert {key: None if isinstance(file, Unresolved) else file for key, file in ours.items()} == {
        key: answer and Path(answer["file"]) for key, answer in ask_node(tmp_path, specifiers).items()
    }


@pytest.mark.real_host
def test_a_hosts_exports_are_those_of_a_real_import(tmp_path):
    host = obtain("0.1.2-rc.1")
    graph = ModuleGraph(tmp_path, {name: package.directory for name, package in host.packages.items()})
    names = ("cordis", "schemastery", "dsh-tools", "dsh-llm", "dsh-session")
    files = [graph.resolve(f"@deepseek-ai/{name}", tmp_path) for name in names]
    real = ask_node(tmp_path, [file.as_uri() for file in files])
    assert [graph.exports(file) for file in files] == [set(answer["names"]) for answer in real.values()]


@pytest.mark.parametrize("code", ["module.exports = { a: 1 }", "export const = ;", "export * from 'node:fs'"])
def test_exports_that_cannot_be_known_are_not_guessed(code, tmp_path):
    write(tmp_path, {"a.js": code})
    assert ModuleGraph(tmp_path, {}).exports(tmp_path / "a.js") is None


def test_each_imported_name_has_its_line(tmp_path):
    code = "import a, {\n  b as c,\n  type D,\n} from 'x'\nimport type E from 'y'\nexport { f } from 'z'"
    write(tmp_path, {"a.ts": code})
    assert [(item.specifier, item.symbols) for item in read_module(tmp_path / "a.ts").imports] == [
        ("x", (("default", 1), ("b", 2))),
        ("z", (("f", 6),)),
    ]
