"""A package that is no plugin is bad input, so that it can never pass."""

import json

import pytest
from typer.testing import CliRunner

from dshrig.base.errors import InputError
from dshrig.cli import app
from dshrig.plugins.sources import locate, locate_all

APPLY = "export function apply(ctx) {}"
BUNDLE = {"bundle": {"patch": "cordis.patch.yml"}}
PEER = {"peerDependencies": {"@deepseek-ai/cordis": "*"}}
PATCH = "- insert: [{id: a, name: demo}]"


def write(folder, files, **fields):
    manifest = json.dumps({"name": "demo", "version": "1.0.0"} | fields)
    for name, text in ({"package.json": manifest} | files).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture
def members(tmp_path):
    write(tmp_path / "packages/a", {"cordis.patch.yml": PATCH}, dsh=BUNDLE)
    write(tmp_path / "packages/b", {"index.js": APPLY}, name="b")
    write(tmp_path / "packages/c", {"index.js": APPLY}, name="b")
    write(tmp_path / "packages/library", {"index.js": "export const size = 1"})
    write(tmp_path / "packages/damaged", {"package.json": "{"})
    write(tmp_path / "node_modules/other", {"index.js": APPLY})


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({}, {"workspaces": ["packages/*"]}),
        ({}, {"main": "index.js"}),
        ({"package.json": '{"private": true}', "pnpm-workspace.yaml": ""}, {}),
        ({"package.json": None}, {}),
        ({"index.js": "module.exports = {}", "cordis.patch.yml": PATCH}, PEER),
        ({"index.js": "export default {}"}, PEER),
    ],
)
def test_a_workspace_root_gives_its_plugins(tmp_path, monkeypatch, members, files, fields):
    monkeypatch.chdir(write(tmp_path, files, **fields))
    a, b, namesake, damaged = locate_all(["."])
    assert [(one.label, one.problem) for one in (a, b)] == [("./packages/a", None), ("./packages/b", None)]
    assert "./packages/b is named b too" in namesake.problem.reason
    assert "not valid JSON" in damaged.problem.reason


@pytest.mark.parametrize(
    "line",
    [
        "gate . --from 0.1.2-rc.1 --to 0.2.1-rc.2",
        "check . --host 0.2.1-rc.2",
        "matrix . --hosts 0.2.1-rc.2",
        "bisect . --good 0.1.2-rc.1 --bad 0.2.1-rc.2",
        "init --host 0.2.1-rc.2",
    ],
)
def test_every_command_refuses_it(tmp_path, monkeypatch, line):
    monkeypatch.chdir(write(tmp_path, {}))
    with pytest.raises(InputError, match="is no plugin"):
        CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("files", "fields", "cause"),
    [
        ({}, {}, "no entry module"),
        ({"index.js": ""}, PEER, "exports no plugin"),
        ({"index.js": "export const size = 1"}, PEER, "exports no plugin"),
        ({"index.js": "export default function pad(text) {}"}, {}, "exports no plugin"),
        ({"index.js": "module.exports = function (f) { f.apply(context) }"}, {}, "exports no plugin"),
        ({"index.js": "export const map = 1, apply = (f, args) => f(...args)"}, {}, "exports no plugin"),
        ({"cordis.patch.yml": PATCH}, {"dsh": {"profile": {"bundles": []}}}, "--profile"),
        ({"cordis.patch.yml": "[]"}, {"dsh": BUNDLE}, "patch is empty"),
    ],
)
def test_another_package_is_refused_with_the_cause(tmp_path, files, fields, cause):
    with pytest.raises(InputError, match=f"is no plugin.*{cause}"):
        locate(str(write(tmp_path, files, **fields)))


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({"index.js": APPLY}, {}),
        ({"index.js": "export const name = 'a', apply = c => {}"}, {}),
        ({"index.js": f"export const size = 1; {APPLY}"}, {}),
        ({"index.js": "export * from './a.js'", "a.js": APPLY}, {}),
        ({"a.js": APPLY}, {"exports": {"./plugin": "./a.js"}}),
        ({"index.js": "export default class A { constructor(ctx) {} }"}, {}),
        ({"index.js": "export default (ctx) => {}"}, {}),
        ({"index.js": "class A {}; export { A as default }"}, PEER),
        ({"index.js": "exports.apply = function (c) {}"}, {}),
        ({"index.js": "module.exports = { apply(ctx) {} }"}, {}),
        ({"cordis.patch.yml": PATCH}, {}),
    ],
)
def test_a_plugin_that_forgot_its_bundle_is_still_one(tmp_path, files, fields):
    assert locate(str(write(tmp_path, files, **fields))).kind == "directory"


@pytest.mark.parametrize(
    ("files", "fields"), [({"index.js": APPLY}, {}), ({"cordis.patch.yml": PATCH}, {"dsh": BUNDLE})]
)
def test_a_workspace_root_may_be_a_plugin_itself(tmp_path, members, files, fields):
    assert locate(str(write(tmp_path, files, workspaces=["packages/*"], **fields))).kind == "directory"


def test_a_tarball_is_refused_alike(tmp_path, tar, prepare):
    manifest = json.dumps({"name": "demo", "version": "1.0.0"})
    entries = {"package/package.json": manifest, "package/a/package.json": manifest}
    (tmp_path / "a.tgz").write_bytes(tar(entries | {"package/a/index.js": APPLY}))
    with pytest.raises(InputError, match=r"a\.tgz is no plugin.*: \./a\.$"):
        prepare(tmp_path / "a.tgz")


def test_an_npm_package_is_refused_alike(registry, prepare):
    registry.publish("library", main="package.json", exports="./package.json")
    with pytest.raises(InputError, match="library is no plugin"):
        prepare("npm:library")
