"""What an earlier dshrig wrote still opens, with nothing dropped."""

import gzip
import json
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import msgspec
import pytest
import yaml

import dshrig
from dshrig.bisect.model import Bisection
from dshrig.cli import main
from dshrig.config.read import read_config
from dshrig.diff.model import Diff
from dshrig.portability.port import wrapper
from dshrig.portability.port.plan import read_plan
from dshrig.portability.scan.model import Scan
from dshrig.reference.adapter.served_plugin import read_served
from dshrig.reference.wolfram.row import read_row
from dshrig.reference.wolfram.supervisor.reclaim import reclaim
from dshrig.replay.baseline import read_baseline
from dshrig.replay.model import Requirement, SuiteReport
from dshrig.reports.json_file import read_any

EXIT_CODES = {"gate": 1, "check": 1, "every-verdict": 1, "matrix": 1, "shard-1": 0, "shard-2": 1}


def decoded_as(model):
    return lambda path: msgspec.json.decode(path.read_bytes(), type=model)


READERS = {f"{name}.json": read_any for name in EXIT_CODES} | {
    "port/port.json": lambda path: read_plan(path.parent),
    "standalone/kit.json": lambda path: read_served(path.parent),
    # No command reads these back. Other programs do, so the models must go on writing every field.
    "bisection.json": decoded_as(Bisection),
    "diff.json": decoded_as(Diff),
    "scan.json": decoded_as(Scan),
    "port/seams.json": decoded_as(Scan),
    "suite.json": decoded_as(SuiteReport),
    "requirements.json": decoded_as(dict[str, int | str | list[Requirement]]),
}


@pytest.fixture(autouse=True)
def _stored_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("1"), tmp_path / "1"))
    for packed in list(Path().glob("*.gz")):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))


@pytest.fixture
def run(monkeypatch):
    def exit_code(line):
        monkeypatch.setattr(sys, "argv", ["dshrig", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code

    return exit_code


def document(name):
    return json.loads(Path(name).read_bytes())


def lost(now, then, at=""):
    """Fields may be added to a format; none may be lost or changed."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [one for key in then for one in lost(now.get(key, ...), then[key], f"{at}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return [one for index, old in enumerate(then) for one in lost(now[index], old, f"{at}[{index}]")]
    return [] if now == then else [at]


def test_a_loss_is_seen_and_an_addition_is_none():
    then = {"a": [{"b": None, "c": 1}], "d": [1]}
    assert lost({"a": [{"c": 2}], "d": [], "e": 1}, then) == [".a[0].b", ".a[0].c", ".d"]


@pytest.mark.parametrize("name", READERS)
def test_it_opens_whole(name):
    opened = READERS[name](Path(name))
    assert lost(json.loads(msgspec.json.encode(opened)), document(name)) == []


@pytest.mark.parametrize("name", EXIT_CODES)
def test_a_report_renders_in_every_form_and_exits_as_it_did(name, run, capsys):
    forms = "--json o.json --junit o.xml --html o.html --markdown o.md --annotations --verbose"
    assert run(f"render {name}.json {forms}") == EXIT_CODES[name]
    stored = document(f"{name}.json")
    assert lost(document("o.json"), stored) == []
    rules = {one["rule"] for row in stored.get("cells", stored["plugins"]) for one in row["findings"]}
    for text in (
        capsys.readouterr().out,
        *(Path(form).read_text("utf-8") for form in ("o.xml", "o.html", "o.md")),
    ):
        assert stored["plugins"][0]["name"] in text
        assert [rule for rule in rules if rule not in text] == []


def test_shards_merge_as_they_did(run):
    assert run("merge shard-2.json shard-1.json --json merged.json") == 1
    assert lost(document("merged.json"), document("matrix.json")) == []


def test_a_suite_keeps_its_expected_failures_and_its_exit_code():
    assert read_baseline(Path("expected-failures.txt")) == {"answer.reason": 3}
    assert READERS["suite.json"](Path("suite.json")).exit_code == 0


def test_the_first_config_opens_with_and_without_its_examples():
    path = Path("dshrig.toml")
    config = read_config(path)
    assert (config.plugins, config.target) == (("sample:answer-changes",), "latest")
    assert config.baseline == config.host == "0.2.1-rc.2"
    path.write_text(path.read_text("utf-8").replace("\n# ", "\n"), "utf-8")
    config = read_config(path)
    assert [(call.kind, call.target) for call in config.scenarios] == [
        ("tool", "sample_can_run_code"),
        ("turn", "Hello"),
    ]
    assert [one.rule for one in config.accepted] == ["logged-error"]


def test_a_ports_wrapper_finds_what_it_imports(monkeypatch):
    served = []
    monkeypatch.setattr(wrapper, "serve_port", served.append)
    runpy.run_path("port/serve.py.txt")
    assert served == [Path("port")]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("name", ["record.json", "kernel-record.json"])
def test_an_orphan_record_opens(name, start, tmp_path):
    record = tmp_path / "tree-0.json"
    record.write_bytes(start + Path(name).read_bytes())
    record.chmod(0o600)
    [outcome] = reclaim(tmp_path)
    assert (outcome.result, outcome.detail) == ("foreign", "written on workstation")


def test_a_wolfram_patch_names_code_that_exists_and_accepts_it():
    [row] = yaml.safe_load(Path("wolfram.patch.yml").read_bytes())[0]["insert"]
    module = Path(dshrig.__file__).parent / row["name"].partition("/dshrig/")[2]
    assert find_spec(row["config"]["client"]["args"][2])
    assert module.is_file()
    assert read_row(row["config"]).client == row["config"]["client"]
