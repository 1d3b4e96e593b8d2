from pathlib import Path

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import silent
from dshrig.hosts.host import Host
from dshrig.hosts.releases import Release
from dshrig.matrix import columns
from dshrig.trial.control import Control
from dshrig.trial.observation import Observation

OFFERED = ["0.0.1", "0.1.2-alpha.3", "0.1.2-alpha.10", "0.1.2-rc.1", "0.2.0"]


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    def obtain(spec, progress):
        source, _, version = spec.replace("latest", OFFERED[-1]).rpartition(":")
        if version == "0.1.2-alpha.10":
            raise Unavailable("The download failed.")
        return Host(
            version, source or "pypi", Path(), Path(), version != "0.0.1", {}, frozenset(), source + version
        )

    monkeypatch.setattr(columns, "obtain", obtain)
    monkeypatch.setattr(columns, "control_of", lambda *_: Control(Observation(ending="ready")))
    monkeypatch.setattr(columns.Catalogue, "require_current", lambda *_: None)
    monkeypatch.setattr(columns.Catalogue, "releases", lambda _: [Release(one, ("npm",)) for one in OFFERED])


def test_hosts_come_oldest_first_and_once_and_pinned():
    found, _ = columns.columns_of(["latest", "0.1.2-rc.1", "npm:0.1.2-alpha.10", "0.2.0"], silent)
    assert [one.spec for one in found] == ["npm:0.1.2-alpha.10", "pypi:0.1.2-rc.1", "pypi:0.2.0"]
    assert [one.summary.problem for one in found] == ["The download failed.", None, None]


def test_all_leaves_out_only_what_cannot_run_plugins():
    found, notes = columns.columns_of(["ALL", "npm:0.2.0"], silent)
    assert [one.name for one in found] == OFFERED[1:]
    assert found[-1].spec == "npm:0.2.0"
    assert notes == ["Left out, as they cannot run plugins: 0.0.1."]


def test_two_builds_of_one_version_are_refused():
    with pytest.raises(InputError, match="two builds"):
        columns.columns_of(["npm:0.2.0", "pypi:0.2.0"], silent)
