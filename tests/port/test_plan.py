import json

import pytest

from dshrig.base.errors import InputError
from dshrig.plugins.sources import Source
from dshrig.portability.port.launch import with_variables
from dshrig.portability.port.plan import new_plan, read_plan, relative_to
from dshrig.portability.port.smoke import Offer
from dshrig.portability.port.todo import todo_list
from dshrig.portability.scan import scan_package
from dshrig.reference.adapter.served_plugin import ServedPlugin, ServeSettings

PLAN = {"format": 1, "name": "notes-mcp", "plugin": "../plugin", "host": "npm:0.1.0-rc.8"}


def plan_in(folder, encoding="utf-8", **changes):
    (folder / "port.json").write_text(json.dumps(PLAN | changes, indent=2), encoding, newline="\r\n")
    return read_plan(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_is_read_as_editors_save_it(tmp_path, encoding):
    plan = plan_in(tmp_path, encoding, plugin="..\\plugin", toolHints={"a=b": "Read-Only"})
    assert plan.plugin == str(tmp_path.resolve().parent / "plugin")
    assert plan.settings().hints == {"a=b": "read-only"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format 2"),
        ({"toolhints": {}}, "unknown field `toolhints`"),
        ({"toolHints": {"a": "safe"}}, "hint for a"),
        ({"name": "dshrig"}, "ending in -mcp"),
        ({"name": "../x-mcp"}, "ending in -mcp"),
        ({"host": "npm:latest"}, "would change"),
        ({"host": "next"}, "would change"),
        ({"host": "Installed"}, "would change"),
        ({"env": ["KEY=hunter2"]}, "name alone"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        plan_in(tmp_path, **change)


@pytest.mark.parametrize(
    ("package", "name"), [("@Acme/my.notes", "acme-my-notes-mcp"), ("x-mcp", "x-mcp"), ("3d", "dsh3d-mcp")]
)
def test_a_new_plan_pins_an_npm_plugin_and_gets_a_valid_name(tmp_path, package, name):
    served = ServedPlugin(name=package, version="1.2.3", host="0.1.0", patches=(), settings=ServeSettings())
    plan = relative_to(new_plan(Source("npm", package, package), "npm:0.1.0", served), tmp_path)
    assert (plan.plugin, plan.host) == (f"npm:{package}@1.2.3", "npm:0.1.0")
    assert plan_in(tmp_path, name=plan.name).name == name


@pytest.mark.parametrize(
    ("kind", "prefix", "label"),
    [
        ("git", "", "github:acme/notes#v1"),
        ("git", "github:", "acme/notes"),
        ("git", "", "git@example.invalid:acme/notes.git"),
        ("url", "", "https://example.invalid/notes.tgz"),
    ],
)
def test_a_plan_does_not_take_an_address_for_a_path(tmp_path, kind, prefix, label):
    served = ServedPlugin(name="notes", version="1.2.3", host="0.1.0", patches=(), settings=ServeSettings())
    plan = relative_to(new_plan(Source(kind, label, "elsewhere"), "npm:0.1.0", served), tmp_path)
    assert plan_in(tmp_path, plugin=plan.plugin).plugin == prefix + label


def test_config_takes_variables_at_start_and_leaves_out_what_is_unset(monkeypatch, capsys):
    monkeypatch.setenv("GIVEN", "value")
    monkeypatch.delenv("ABSENT", raising=False)
    config = {"a": {"b": {"$env": "GIVEN"}, "c": {"$env": "ABSENT"}}, "d": [{"$env": "GIVEN"}, None]}
    assert with_variables(config) == {"a": {"b": "value"}, "d": ["value", None]}
    assert "ABSENT is not set" in capsys.readouterr().err


def test_inspect_gives_the_class_and_each_seam_with_its_line(dshrig, make_plugin):
    plugin = make_plugin(
        "export function apply(ctx) {\n  ctx.tools.register({})\n  ctx.subprocess.spawn()\n}"
    )
    code, output = dshrig("port", "inspect", plugin)
    assert (code, output.splitlines()[0]) == (0, "@acme/notes: partial")
    assert ["unsupported", "subprocess", "index.js:3"] in [line.split()[:3] for line in output.splitlines()]


def test_nothing_is_written_into_the_plugin(dshrig, make_plugin, tmp_path):
    plugin = make_plugin()
    plan_in(tmp_path, plugin="./plugin")
    for command in (("init", plugin), ("package", tmp_path)):
        code, output = dshrig("port", *command, "--out", plugin / "out", "--no-sandbox")
        assert (code, "inside the plugin" in output) == (2, True)
    assert not (plugin / "out").exists()


def test_a_secret_in_the_config_stops_packaging(dshrig, make_plugin, tmp_path):
    plan_in(tmp_path, plugin=str(make_plugin()), config={"apiKey": "hunter2"})
    code, output = dshrig("port", "package", tmp_path, "--out", tmp_path / "dist", "--no-sandbox")
    assert (code, "config.apiKey" in output, "hunter2" in output) == (1, True, False)
    assert not (tmp_path / "dist").exists()


def test_the_to_do_list_names_seams_hints_and_variables_as_text(make_plugin, tmp_path):
    package = scan_package(make_plugin("export function apply(ctx) { ctx.tools; ctx.subprocess.spawn() }"))
    hints = {"`\n# loud": "destructive", "settled": "read-only"}
    plan = plan_in(tmp_path, toolHints=hints, config={"keys": [{"$env": "NOTES_KEY"}]})
    todo = todo_list(plan, package, Offer(tuple(hints), ()))
    assert "`subprocess at index.js:1" in todo
    assert "`' # loud`" in todo
    assert "`NOTES_KEY`" in todo
    assert "settled" not in todo
