import os

import pytest

from dshrig.hosts.obtain import obtain
from dshrig.process import tree
from dshrig.tools import toolchain

pytestmark = pytest.mark.real_host


def run_node(host, home, *args):
    environment = {**os.environ, "HOME": str(home), "DSH_HOME": str(home), "DSH_TELEMETRY_DISABLED": "1"}
    result = tree.run([str(toolchain.node()), *args], cwd=host.root, env=environment, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("spec", ["npm:0.1.0-rc.8", "0.1.2-rc.1", "0.1.5-rc.1", "0.2.1-rc.2"])
def test_a_release_runs_and_finds_its_ripgrep(spec, tmp_path):
    host = obtain(spec)
    assert host.version == spec.removeprefix("npm:")
    assert host.version in run_node(host, tmp_path, str(host.entry), "--version")
    search = "child_process.execFileSync(require('@vscode/ripgrep').rgPath, ['--version']).toString()"
    assert run_node(host, tmp_path, "-p", search).startswith("ripgrep")


def test_an_old_npm_release_gets_the_dependencies_of_its_day():
    assert obtain("npm:0.1.0-rc.8").packages["@deepseek-ai/cordis-plugin-hmr"].version == "1.0.16"


def test_packaging_gaps_are_repaired_or_recorded():
    assert "@deepseek-ai/dsh-session-title-llm" in obtain("0.1.5-rc.1").unshipped
    assert any("dsh-host-directory-picker" in note for note in obtain("0.2.1-rc.2").repairs)
