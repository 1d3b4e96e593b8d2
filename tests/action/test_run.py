import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import yaml

from dshrig.base.errors import InputError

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


def test_a_build_is_asked_for_with_true():
    assert [run.arguments({"INPUT_BUILD": word})[0] for word in ("True", "false")] == [
        ["gate", "--build"],
        ["gate"],
    ]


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


@pytest.mark.parametrize("args", ["--index list.txt", "--index=list.txt", "--profile web"])
def test_the_repository_does_not_join_a_catalogue_or_a_profile(args):
    assert run.arguments({"INPUT_HOSTS": "latest", "INPUT_ARGS": args})[1] == []


@pytest.mark.parametrize("inputs", [{"INPUT_HOSTS": "latest", "INPUT_TO": "latest"}, {"INPUT_ARGS": "'open"}])
def test_bad_inputs_are_refused(inputs):
    with pytest.raises(InputError):
        run.arguments(inputs)


def test_a_fix_is_of_one_plugin_for_one_host():
    inputs = {"INPUT_FIX": "true", "INPUT_TO": "next", "INPUT_BUILD": "true"}
    assert run.fix_arguments(inputs) == ["fix", "--to=next", "--build", "--", "."]
    assert run.fix_arguments(inputs | {"INPUT_FIX": "false"}) == []
    for wrong in ({"INPUT_FIX": "yes"}, {"INPUT_PLUGINS": "a\nb"}, {"INPUT_TO": "", "INPUT_HOSTS": "1,2"}):
        with pytest.raises(InputError):
            run.fix_arguments(inputs | wrong)


@pytest.mark.real_host
def test_a_red_gate_gets_a_patch_and_a_brief(repository, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/fix/samples/renamed-setting/before", repository, dirs_exist_ok=True)
    with (rows := repository / "cordis.patch.yml").open("a") as file:
        file.write("- id: spill-policy\n  config:\n    maxInlineBytes: 20000\n")
    original = rows.read_text()
    settings = {
        "INPUT_FIX": "true",
        "INPUT_FROM": "npm:0.1.0-rc.8",
        "INPUT_TO": "0.2.1-rc.2",
        "CACHE_PREFIX": "",
    }
    files = {"RUNNER_TEMP": "", "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    for name, value in (settings | {name: str(tmp_path / file) for name, file in files.items()}).items():
        monkeypatch.setenv(name, value)
    # It would drop the hosts that the other tests use.
    monkeypatch.setattr(run, "prune", list)
    assert run.main() == 1
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert {Path(outputs[name]).parent for name in ("patch", "brief")} == {Path(outputs["reports"])}
    assert {*outputs} - {"cache-key"} == {*ACTION["outputs"]}
    assert "`fix.patch` among the reports mends a part" in (tmp_path / "summary").read_text()
    assert "`maxInlineBytes: z.number()`" in Path(outputs["brief"]).read_text()
    assert rows.read_text() == original
    subprocess.run(["git", "apply", outputs["patch"]], check=True)
    assert "persistedReadConcurrency: 2" in rows.read_text()


def test_no_expression_is_pasted_into_a_script():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


def test_the_cache_key_changes_with_what_is_cached_and_not_with_each_run(tmp_path, monkeypatch):
    def key_after_caching(name):
        program = f"from dshrig.storage.cache import cache_entry; cache_entry('derived/{name}', print)"
        subprocess.run([sys.executable, "-c", program], check=True)
        return run.cache_digest(ROOT / "tests/formats/1/every-verdict.json")

    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path / "cache"))
    key_after_caching("host")
    assert key_after_caching("host/a") == key_after_caching("host") != key_after_caching("host/b")


@pytest.mark.parametrize(("version", "is_kept"), [(None, True), ("0.4.0", False)])
def test_no_host_is_dropped_while_a_tag_is_not_known(tmp_path, monkeypatch, version, is_kept):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path / "cache"))
    (marker := _made(tmp_path / "cache/hosts/npm-0.3.0") / ".dshrig-entry").touch()
    report = json.loads((ROOT / "tests/formats/1/every-verdict.json").read_bytes())
    report["hosts"][-1] |= {"requested": "latest", "version": version}
    (tmp_path / "report.json").write_text(json.dumps(report))
    run.cache_digest(tmp_path / "report.json")
    assert marker.exists() == is_kept


def test_the_hosts_are_listed_once_and_a_dropped_one_is_not_in_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path / "cache"))
    (_made(tmp_path / "cache/hosts/npm-0.3.0") / ".dshrig-entry").touch()
    monkeypatch.setattr(run, "cached_hosts", spy := Mock(wraps=run.cached_hosts))
    keys = {run.cache_digest(ROOT / "tests/formats/1/every-verdict.json") for _ in range(2)}
    assert (len(keys), spy.call_count) == (1, 2)


@pytest.mark.real_host
def test_the_main_step_explains_a_regression_and_drops_unused_hosts(repository, tmp_path):
    from dshrig.hosts.obtain import obtain
    from dshrig.storage.cache import cache_dir
    from dshrig_fixtures.samples import sample

    cache = tmp_path / "dshrig-cache"
    for root in (obtain(version).root.parent for version in ("0.1.2-rc.1", "0.2.1-rc.2")):
        subprocess.run(["cp", "-a", root, _made(cache / "hosts")], check=True)
    # The step prunes hosts, so those are copies. What is known of them is shared with the other tests.
    (cache / "derived").symlink_to(cache_dir() / "derived")
    stale = _made(cache / "hosts/npm-0.0.1")
    (stale / ".dshrig-entry").touch()
    subprocess.run(["cp", "-a", sample("apply-throws"), repository / "plugin"], check=True)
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
    (plugin,) = json.loads((reports / "report.json").read_text())["plugins"]
    (finding,) = (one for one in plugin["findings"] if one["severity"] == "error")
    assert plugin["verdict"] == "regressed"
    assert 'register from the service "settings" between 0.1.2-rc.1 and 0.2.1-rc.2' in finding["message"]
    assert "::error file=plugin/index.js,line=10" in result.stdout
    assert "regressed" in (tmp_path / "summary").read_text().lower()
    assert not stale.exists()


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder
