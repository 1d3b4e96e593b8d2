"""Each release's behaviour against its record. `--dsh-host` picks others, and `--snapshot-update` records."""

import sys
from pathlib import Path

import pytest
from syrupy.extensions.json import JSONSnapshotExtension

import dshrig_fixtures
from dshrig.base.progress import silent
from dshrig.hosts.obtain import obtain
from dshrig.replay.behaviour import behaviour_of

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(sys.platform != "linux", reason="the records were made on Linux"),
    # Records are named for releases. One named for its test would be deleted by a run on other releases.
    pytest.mark.filterwarnings(r"ignore:\s*Can not relate snapshot"),
]

RECORDS = Path(dshrig_fixtures.__file__).with_name("contracts")
OLDEST, NEWEST = "npm:0.1.0-rc.8", "pypi:0.2.1-rc.2"


def pytest_generate_tests(metafunc):
    if "release" in metafunc.fixturenames:
        named = [name for value in metafunc.config.getoption("dsh_host") or () for name in value.split(",")]
        recorded = [path.stem.replace("-", ":", 1) for path in sorted(RECORDS.glob("*.json"))]
        always = recorded if metafunc.config.getoption("update_snapshots") else (OLDEST, NEWEST)
        usual = [pytest.param(name, marks=() if name in always else pytest.mark.sweep) for name in recorded]
        metafunc.parametrize("release", named or usual)


class Record(JSONSnapshotExtension):
    @classmethod
    def dirname(cls, *, test_location):
        return str(RECORDS)

    @classmethod
    def get_snapshot_name(cls, *, test_location, index=0):
        return index


def comparable(behaviour):
    return {name: {"result": seen.result, "observed": seen.observed} for name, seen in behaviour.items()}


def test_a_release_behaves_as_recorded(release, snapshot, pytestconfig):
    host = obtain(release)
    behaviour = behaviour_of(host, silent)
    name = f"{host.source}-{host.version}"
    if not (RECORDS / f"{name}.json").exists() and not pytestconfig.getoption("update_snapshots"):
        pytest.skip(f"{name} was replayed, and has no record to compare with")
    assert comparable(behaviour) == snapshot(name=name, extension_class=Record)


def test_the_release_that_they_were_read_from_meets_every_requirement():
    behaviour = behaviour_of(obtain(OLDEST), silent)
    assert {name: seen.message for name, seen in behaviour.items() if seen.result != "pass"} == {}
