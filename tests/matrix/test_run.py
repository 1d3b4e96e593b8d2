"""A whole matrix with real packing, and batches whose cells are made up."""

import shutil
from dataclasses import replace

import msgspec
import pytest
from rich.console import Console

from dshrig.base.errors import InputError
from dshrig.config.model import Call, Config
from dshrig.gate.request import Request
from dshrig.hosts.host import Host
from dshrig.matrix import run
from dshrig.matrix.columns import Column
from dshrig.matrix.job import Outcome
from dshrig.reports.annotations import show_annotations
from dshrig.reports.matrix import Cell
from dshrig.reports.model import Finding, HostSummary
from dshrig.reports.overview import overview_of
from dshrig_fixtures.samples import sample


class Rig:
    def __init__(self, folder, monkeypatch):
        self.plugin = shutil.copytree(sample("healthy"), folder / "plugin")
        self.gate = Request(plugins=(str(self.plugin),), baseline=None, target="")
        self.awaited = {}
        monkeypatch.setattr(run, "columns_of", lambda *_: (list(map(self._column, ("0.1.0", "0.1.1"))), []))
        monkeypatch.setattr(run, "run_batch", self._run)

    def booted(self):
        self.jobs = []
        self.matrix = run.run_matrix(run.MatrixRequest(gate=self.gate, hosts=[]))
        return [len(job.plugins) for job in self.jobs]

    def _column(self, version):
        host = Host(version, "npm", self.plugin, self.plugin, True, {}, frozenset(), version)
        return Column(
            HostSummary(role="target", requested=version, version=version), host, frozenset({"tools"})
        )

    def _run(self, job, request, *_):
        self.jobs.append(job)
        self.hidden = request.hidden
        cells = [Cell(plugin=name, host=host, verdict="pass") for name in job.plugins for host in job.hosts]
        return Outcome(cells=cells, awaited=self.awaited)


@pytest.fixture
def rig(tmp_path, monkeypatch):
    return Rig(tmp_path, monkeypatch)


@pytest.mark.parametrize(("service", "sizes"), [("tools", [1, 1]), ("db", [1, 1, 2])])
def test_batches_join_only_for_a_service_that_no_host_has(rig, monkeypatch, service, sizes):
    monkeypatch.setattr(run, "_BATCH", 1)
    rig.gate = replace(rig.gate, plugins=(*rig.gate.plugins, "sample:narrow-peer"))
    rig.awaited = {"dshrig-sample-healthy": {service}}
    assert rig.booted() == sizes


def test_a_run_goes_by_content_and_hides_the_folder_that_it_was_packed_from(rig, tmp_path):
    rig.booted()
    first = rig.matrix.run
    assert rig.hidden == (rig.plugin,)
    rig.gate = replace(rig.gate, plugins=(str(shutil.copytree(rig.plugin, tmp_path / "moved")),))
    rig.booted()
    assert rig.matrix.run == first
    with (tmp_path / "moved/index.js").open("a") as source:
        source.write("\n")
    rig.booted()
    assert rig.matrix.run != first


def test_an_annotation_names_the_file_of_a_plugin_in_the_repository(rig, monkeypatch, tmp_path):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    rig.booted()
    error = Finding(rule="crash", severity="error", message="", advice="", file="index.js", line=3)
    cell = Cell(plugin=rig.matrix.plugins[0].name, host="0.1.0", verdict="broken", findings=[error])
    console = Console(record=True)
    show_annotations(overview_of(msgspec.structs.replace(rig.matrix, cells=[cell])), console)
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
