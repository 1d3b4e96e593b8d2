"""One boot is enough for a plugin whose source shows why it cannot load, and for no other."""

from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

from dshrig.gate.proof import is_proven
from dshrig.gate.sighting import sight
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import PackageCopy
from dshrig.trial.observation import Fault, Frame, Row

GONE = "@deepseek-ai/dsh-gone"
BROWSER_HALF = {"manifest": Manifest({"dsh": {"client": {"platform": "web"}}}, "{}", has_bom=False)}
OWN_ROW = PatchRow("bad", "bad", True, "cordis.patch.yml", 1, {}, False)
HOST_PATCH = {"rows": (OWN_ROW, PatchRow("core", None, False, "cordis.patch.yml", 2, {}, False))}


@pytest.fixture
def proven(simulator, aborts):
    """Of a real failure to import, after the given changes to the plugins, its row and the boot."""

    def proven(bad=None, neighbour=None, row=lambda row: [row], **seen):
        bench = simulator.bench({"bad": {"imports": GONE}, "neighbour": {}}, aborts=aborts)
        changes = (bad, neighbour)
        bench.plugins = tuple(
            replace(one, **new or {}) for one, new in zip(bench.plugins, changes, strict=True)
        )
        trial = bench.trial(bench.plugins)
        rows = tuple(new for one in trial.seen.rows for new in (row(one) if one.id == "bad" else [one]))
        trial = replace(trial, seen=structs.replace(trial.seen, rows=rows, **seen))
        return is_proven(sight(bench, bench.plugins[0], trial))

    return proven


def test_it_costs_no_boot_of_its_own(simulator, aborts):
    broken = {"imports": GONE}
    results, boots = simulator.gate({"a": {}, "b": {}}, {"a": broken, "b": broken}, aborts=aborts)
    assert ([result.verdict for result in results.values()], boots) == (["regressed"] * 2, (1, 1))


@pytest.mark.parametrize("parts", [BROWSER_HALF, HOST_PATCH])
def test_its_other_parts_need_a_host_that_was_not_cut_short(proven, parts):
    assert proven(parts)
    assert proven(ending="exited")
    assert not proven(parts, ending="exited")
    assert not proven(parts, stages={"browser": {"failure": "the web UI never finishes loading"}})


def test_a_neighbours_copy_of_the_package_may_be_the_cause(proven):
    def bringing(name):
        return {"packages": {f"node_modules/{name}": PackageCopy(name, "1", Path())}}

    assert proven(neighbour=bringing("library"))
    assert not proven(neighbour=bringing(GONE))


def test_a_fault_in_a_library_may_be_in_a_neighbours(proven):
    def in_library(row):
        broken = structs.replace(row.broken_imports[0], at=Frame("node_modules/library/index.js", 1))
        return [structs.replace(row, broken_imports=(broken,))]

    assert not proven(row=in_library)


def test_the_boot_must_have_failed_for_what_the_source_shows(proven):
    assert not proven(row=lambda row: [structs.replace(row, fault=Fault(name="Error", message="EMFILE"))])


def test_a_row_that_runs_is_tried_apart(proven):
    assert not proven(row=lambda row: [row, Row(rows=("second",), module="bad/second", state="active")])


def test_a_package_that_only_a_neighbour_brings_is_missed_apart(proven):
    def importing(row):
        return [structs.replace(row, imported_packages=("library",))]

    brings = {"packages": {"node_modules/library": PackageCopy("library", "1", Path())}}
    assert proven(bad=brings, neighbour=brings, row=importing)
    assert not proven(neighbour=brings, row=importing)
