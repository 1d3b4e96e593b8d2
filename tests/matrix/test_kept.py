"""A whole matrix with real packing and a simulated gate, to see what a second run boots again."""

import shutil
from dataclasses import replace

import msgspec
import pytest
from rich.console import Console

from dshrig.base.errors import InputError
from dshrig.config.model import Acceptance, Call, Config
from dshrig.gate.request import Request
from dshrig.hosts.host import Host
from dshrig.matrix import run, worker
from dshrig.matrix.columns import Column
from dshrig.matrix.job import Orders, Outcome, decode, encode
from dshrig.reports.annotations import show_annotations
from dshrig.reports.matrix import Cell
from dshrig.reports.model import Finding, HostSummary, PluginResult
from dshrig_fixtures.samples import sample


class Rig:
    def __init__(self, folder, monkeypatch):
        self.plugin = shutil.copytree(sample("healthy"), folder / "plugin")
        self.gate = Request(plugins=(str(self.plugin),), baseline=None, target="")
        self.verdicts = dict.fromkeys(("0.1.0", "0.1.1", "0.1.2"), "pass")
        self.fingerprints = {version: version for version in self.verdicts}
        monkeypatch.setenv("DSHRIG_CACHE", str(folder / "cache"))
        monkeypatch.setattr(run, "columns_of", lambda *_: (list(map(self._column, self.verdicts)), []))
        monkeypatch.setattr(run.Fleet, "run", self._run)

    def booted(self, **options):
        self._booted = []
        self.matrix = run.run_matrix(run.MatrixRequest(gate=self.gate, hosts=[], **options))
        return self._booted

    def _column(self, version):
        host = Host(
            version, "npm", self.plugin, self.plugin, True, {}, frozenset(), self.fingerprints[version]
        )
        return Column(HostSummary(role="target", requested=version, version=version), host)

    def _run(self, orders, finish):
        self.orders = orders
        for job in orders.jobs:
            if self.verdicts[job.target] is None:
                raise KeyboardInterrupt
            self._booted.append(job.target)
            result = PluginResult(name=job.plugins[0], version="1.0.0", verdict=self.verdicts[job.target])
            finish(job, Outcome(results={result.name: result}))


@pytest.fixture
def rig(tmp_path, monkeypatch):
    return Rig(tmp_path, monkeypatch)


def test_an_interrupted_run_resumes_and_no_doubt_is_kept(rig):
    rig.verdicts["0.1.2"] = None
    with pytest.raises(KeyboardInterrupt):
        rig.booted()
    rig.verdicts["0.1.2"] = "unknown"
    assert rig.booted() == ["0.1.2"]
    assert (rig.matrix.exit_code, rig.matrix.plugins[0].engines) == (3, None)
    rig.verdicts["0.1.1"] = "flaky"
    assert len(rig.booted(rerun=True)) == 3
    assert rig.matrix.exit_code == 1
    assert rig.booted() == ["0.1.1", "0.1.2"]


def test_what_is_kept_goes_by_content(rig, monkeypatch, tmp_path):
    assert len(rig.booted()) == 3
    first = rig.matrix.run
    rig.gate = replace(rig.gate, plugins=(str(shutil.copytree(rig.plugin, rig.plugin.with_name("moved"))),))
    assert (rig.booted(), rig.matrix.run) == ([], first)
    rig.fingerprints["0.1.1"] = "rebuilt"
    assert rig.booted() == ["0.1.1"]
    with (tmp_path / "moved/index.js").open("a") as source:
        source.write("\n")
    assert len(rig.booted()) == 3
    assert rig.matrix.run != first
    rig.gate = replace(rig.gate, config=Config(accepted=(Acceptance(rule="bom", reason="Known.", line=1),)))
    assert len(rig.booted()) == 3
    monkeypatch.setattr(run, "code_digest", lambda: "upgraded")
    assert len(rig.booted()) == 3
    for file in (tmp_path / "cache").rglob("*.json"):
        file.write_text("{")
    assert len(rig.booted()) == 3


def test_a_worker_hides_the_folder_that_a_plugin_was_packed_from(rig, monkeypatch):
    def refuse(request):
        raise InputError(request.hidden)

    rig.booted()
    monkeypatch.setattr(worker, "run_gate", refuse)
    orders = decode(encode(rig.orders), Orders)
    with pytest.raises(InputError) as stopped:
        worker.run_job(orders.jobs[0], orders, [])
    assert stopped.value.args == ((rig.plugin,),)


def test_an_annotation_names_the_file_of_a_plugin_in_the_repository(rig, monkeypatch, tmp_path):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    rig.booted()
    error = Finding(rule="crash", severity="error", message="", advice="", file="index.js", line=3)
    cell = Cell(plugin=rig.matrix.plugins[0].name, host="0.1.0", verdict="broken", findings=[error])
    console = Console(record=True)
    show_annotations(msgspec.structs.replace(rig.matrix, cells=[cell]), console)
    assert console.export_text().startswith("::error file=plugin/index.js,line=3,")


def test_a_whole_matrix_that_lacks_a_cell_does_not_pass(rig):
    rig.booted()
    cut = msgspec.structs.replace(rig.matrix, cells=rig.matrix.cells[1:])
    shard = msgspec.structs.replace(cut, shard="2/2")
    assert (rig.matrix.exit_code, cut.exit_code, shard.exit_code) == (0, 3, 0)


def test_a_scenario_must_say_whose_it_is_among_several_plugins(rig):
    config = Config(scenarios=(Call(id="1", kind="tool", target="sample_upper", label="scenario"),))
    rig.gate = replace(rig.gate, plugins=(*rig.gate.plugins, "sample:narrow-peer"), config=config)
    with pytest.raises(InputError, match="whose it is"):
        rig.booted()
