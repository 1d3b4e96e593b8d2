import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from dshrig.errors import InputError

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
spec = importlib.util.spec_from_file_location("action_run", ROOT / "action/run.py")
run = importlib.util.module_from_spec(spec)
spec.loader.exec_module(run)


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (folder := tmp_path / "my repository").mkdir()
    monkeypatch.chdir(folder)
    return folder


def test_one_input_gates_the_repository():
    assert run.arguments({"INPUT_FROM": "0.1.2-rc.1"}) == (["gate", "--from=0.1.2-rc.1"], ["."])


def test_inputs_stay_text():
    inputs = {
        "INPUT_PLUGINS": "a b\r\n\r\n $(echo c) \n",
        "INPUT_HOSTS": "1;2",
        "INPUT_ARGS": "--shard '1/2'",
    }
    assert run.arguments(inputs) == (["matrix", "--hosts=1;2", "--shard", "1/2"], ["a b", "$(echo c)"])


@pytest.mark.parametrize(("file", "args"), [("dshrig.toml", ""), ("ci.toml", "--config=ci.toml")])
def test_the_settings_may_name_the_plugins(repository, file, args):
    (repository / file).write_text('plugins = ["sample:healthy"]\n')
    assert run.arguments({"INPUT_ARGS": args})[1] == []


@pytest.mark.parametrize("inputs", [{"INPUT_HOSTS": "latest", "INPUT_TO": "latest"}, {"INPUT_ARGS": "'open"}])
def test_bad_inputs_are_refused(inputs):
    with pytest.raises(InputError):
        run.arguments(inputs)


def test_no_expression_is_pasted_into_a_script():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


@pytest.mark.real_host
def test_the_main_step_reports_a_regression_and_drops_unused_hosts(repository, tmp_path):
    from dshrig.cache import cache_dir
    from dshrig.diff.hosts import surface_diff
    from dshrig.hosts.obtain import obtain
    from dshrig.progress import silent
    from dshrig_fixtures.samples import sample

    cache = tmp_path / "dshrig-cache"
    hosts = [obtain(version) for version in ("0.1.2-rc.1", "0.2.1-rc.2")]
    surface_diff(*hosts, silent)
    # As a runner restores it.
    for host in hosts:
        for entry in (host.root.parent, cache_dir() / "derived" / host.fingerprint):
            subprocess.run(["cp", "-a", entry, _made(cache / entry.parent.name)], check=True)
    stale = _made(cache / "hosts/npm-0.0.1")
    (stale / ".dshrig-entry").touch()
    subprocess.run(["cp", "-a", sample("removed-exports"), repository / "plugin"], check=True)
    values = {
        "steps.install.outputs.python": sys.executable,
        "runner.temp": str(tmp_path),
        "inputs.plugins": "plugin",
        "inputs.from": "0.1.2-rc.1",
        "inputs.to": "0.2.1-rc.2",
    }
    step = next(step for step in ACTION["runs"]["steps"] if step.get("id") == "run")
    environment = {
        name: re.sub(r"\$\{\{ (.*?) \}\}", lambda match: values.get(match[1], ""), value)
        for name, value in step["env"].items()
    }
    environment |= {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_WORKSPACE": str(repository),
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(tmp_path / "outputs"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    result = subprocess.run(
        ["bash", "-e", "-c", step["run"]], env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 1, result.stderr
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    reports = Path(outputs["reports"])
    assert outputs["exit-code"] == "1"
    assert outputs["cache-key"].startswith(environment["CACHE_PREFIX"])
    assert {path.name for path in reports.iterdir()} == {"report.json", "report.xml", "report.html"}
    assert json.loads((reports / "report.json").read_text())["plugins"][0]["verdict"] == "regressed"
    assert "::error file=plugin/index.js,line=1" in result.stdout
    assert "regressed" in (tmp_path / "summary").read_text().lower()
    assert not stale.exists()


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder
