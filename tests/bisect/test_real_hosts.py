import json
import os
import subprocess
import sys

import pytest

from dshrig.hosts.obtain import obtain

pytestmark = pytest.mark.real_host

# Makes a real DSH, whose tools package also exports what `extra.js` does.
BUILD = """
import pathlib, shutil, sys
shutil.copytree(sys.argv[1], "node_modules", symlinks=True)
tools = pathlib.Path("node_modules/@deepseek-ai/dsh-tools/lib/index.js")
tools.write_bytes(tools.read_bytes() + pathlib.Path("extra.js").read_bytes())
"""
TEST = """
def test_helper(dsh_host):
    assert "plantedHelper" in dsh_host.ctx.import_plugin("@deepseek-ai/dsh-tools").exports
"""


def bisect(folder, *arguments, **environment):
    command = [sys.executable, "-m", "dshrig", "bisect", *arguments, "--json", "found.json"]
    ended = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return json.loads((folder / "found.json").read_bytes()), ended.stdout


@pytest.mark.sweep
def test_an_import_of_settings_namespace_first_breaks_at_0_1_2_alpha_3(tmp_path):
    found, shown = bisect(tmp_path, "sample:settings-namespace", "--good", "0.1.0rc8", "--bad", "0.1.2rc1")
    assert (found["format"], found["first_bad"]) == (1, "0.1.2-alpha.3")
    assert [change["name"] for change in found["changes"]] == ["settingsNamespace"]
    assert "removed export settingsNamespace" in shown
    # Which releases lie between depends on the registry. Each is good, or is named as skipped.
    assert {"host": found["last_good"], "result": "good", "reason": None} in found["steps"]
    assert set(found["range"][:-1]) <= {step["host"] for step in found["skipped"]}


def test_a_test_finds_the_break_planted_in_a_small_repository(tmp_path, repository):
    modules = obtain("0.1.2-rc.1").packages["@deepseek-ai/dsh"].directory.parents[1]
    start = repository.commit("Start", {"build.py": BUILD, "extra.js": "\nexport const plantedHelper = 1\n"})
    planted = repository.commit("Rename", {"extra.js": "\nexport const renamedHelper = 1\n"})
    (tmp_path / "test_mine.py").write_text(TEST)
    found, shown = bisect(
        tmp_path,
        *("--test", "test_mine.py::test_helper", "--good", start, "--bad", "main"),
        *("--repo", repository.folder, "--build", repository.build_command(modules)),
        DSHRIG_CACHE=str(tmp_path / "cache"),
    )
    assert (found["last_good"], found["first_bad"]) == (start, planted)
    assert "-export const plantedHelper" in shown


@pytest.mark.sweep
def test_a_requirement_is_followed_to_the_release_that_drops_it(tmp_path):
    found, _ = bisect(tmp_path, "--requirement", "subprocess.pid", "--good", "0.1.2rc1", "--bad", "0.1.5rc1")
    assert [step["result"] for step in found["steps"][:2]] == ["good", "bad"]
    assert "A handle's `pid`" in found["finding"]["message"]
    assert found["reproduce"].endswith("--only subprocess.pid")
