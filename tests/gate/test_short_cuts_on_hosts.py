"""What spares a boot must not hide, in company, what a plugin shows alone."""

import json

import pytest

from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

pytestmark = pytest.mark.real_host

APPLY = "export function apply() {}\n"


@pytest.fixture
def plugin(tmp_path):
    def write(name, code=APPLY, more_rows=(), **manifest):
        (folder := tmp_path / name).mkdir()
        fields = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
        fields |= {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}, **manifest}
        rows = [{"id": name, "name": name}, *more_rows]
        (folder / "package.json").write_text(json.dumps(fields), "utf-8")
        (folder / "cordis.patch.yml").write_text(json.dumps([{"insert": rows}]), "utf-8")
        (folder / "index.js").write_text(code, "utf-8")
        return str(folder)

    return write


def errors(*plugins):
    report = run_gate(Request(plugins=plugins, baseline=None, target="0.2.1-rc.2"))
    return {
        one.name: sorted(found.rule for found in one.findings if found.severity == "error")
        for one in report.plugins
    }


def test_each_plugin_that_mounts_a_refused_package_is_refused(plugin):
    narrow = plugin("narrow", peerDependencies={"@deepseek-ai/dsh-tools": "<0.2.0"})
    named = plugin("named", more_rows=[{"id": "again", "name": "narrow"}], peerDependencies={"narrow": "*"})
    unnamed = plugin("unnamed", more_rows=[{"name": "narrow"}], peerDependencies={"narrow": "*"})
    assert errors(narrow, named, unnamed) == {
        name: ["version-gate"] for name in ("narrow", "named", "unnamed")
    }


def test_a_neighbour_hides_no_import_of_a_plugin_that_cannot_load(plugin):
    broken = plugin("broken", f"import '@deepseek-ai/dsh-gone'\nimport 'neighbour'\n{APPLY}")
    assert errors(broken, plugin("neighbour")) == {"broken": ["import-failed", "packaging"], "neighbour": []}
