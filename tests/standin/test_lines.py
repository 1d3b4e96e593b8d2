"""Each line against the records of its releases, and the ways to ask for one."""

import json
import sys
from pathlib import Path

import pytest

import dshrig_fixtures
from dshrig.base.errors import InputError
from dshrig.base.progress import silent
from dshrig.hosts.versions import oldest_first
from dshrig.replay.behaviour import confirmed_behaviour
from dshrig.replay.host_suite import suite_for
from dshrig.testing.plugin import DEFAULT_HOST
from dshrig_conformance.host.subprocess_stage import Stage, outcome
from dshrig_fakes.host.provider import StandInProvider
from dshrig_fakes.lines import LINES, NEWEST
from dshrig_fakes.subprocess_shim.service import SubprocessShim

RECORDS = {
    path.stem.partition("-")[2]: path
    for path in Path(dshrig_fixtures.__file__).with_name("contracts").glob("*.json")
}
# The first release of each line, with the recorded ones that are like it.
ALIKE = {
    next(release for release in LINES if LINES[release] == line): [
        release for release in LINES if LINES[release] == line and release in RECORDS
    ]
    for line in LINES.values()
}


@pytest.mark.skipif(sys.platform != "linux", reason="the records were made on Linux")
@pytest.mark.parametrize("first", ALIKE)
def test_a_line_does_what_its_releases_were_recorded_to_do(first):
    ran = {
        name: {"result": seen.result, "observed": seen.observed}
        for name, seen in confirmed_behaviour(suite_for(f"shim:{first}", silent)).items()
        if seen.result != "skip"
    }
    assert first in ALIKE[first]
    for release in ALIKE[first]:
        record = json.loads(RECORDS[release].read_bytes())
        shipped = {name: seen for name, seen in record.items() if seen["result"] != "skip"}
        wanted = {name: seen for name, seen in shipped.items() if not name.startswith(("mcp.", "web."))}
        assert {name: ran[name] for name in ran.keys() & shipped} == wanted, release


def test_the_default_is_the_newest_recorded_release_and_the_one_that_auto_falls_back_on():
    assert NEWEST == oldest_first(RECORDS)[-1] == DEFAULT_HOST


@pytest.mark.parametrize(("options", "has_pid"), [({}, False), ({"release": "0.1.2rc1"}, True)])
def test_the_constructors_take_a_release(options, has_pid, tmp_path):
    with StandInProvider(**options).scope() as scope:
        for service in (scope.ctx.subprocess, SubprocessShim(**options)):
            handle = Stage(service, tmp_path).spawn()
            outcome(handle)
            assert (handle.pid is not None) == has_pid


@pytest.mark.parametrize("release", ["0.1.3", "latest", ""])
def test_a_release_that_was_never_compared_is_refused(release):
    with pytest.raises(InputError, match=f"cannot follow '{release}'.*{NEWEST}"):
        StandInProvider(release=release)
