"""When a start asks what `latest` and an npm range stand for."""

from types import SimpleNamespace

import pytest

from dshrig.base.errors import Unavailable
from dshrig.base.progress import silent
from dshrig.plugins.sources import locate
from dshrig.portability import pins
from dshrig.portability.standalone import is_range

DAY = 24 * 3600


@pytest.fixture
def world(monkeypatch, tmp_path):
    state = SimpleNamespace(now=0, version="1.0.0", failure=None)

    def build(*_):
        if state.failure:
            raise state.failure
        return tmp_path, SimpleNamespace(name="notes", version=state.version)

    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    monkeypatch.setattr(pins, "time", SimpleNamespace(time=lambda: state.now))
    monkeypatch.setattr(pins, "obtain", lambda *_: SimpleNamespace(source="npm", version=state.version))
    monkeypatch.setattr(pins, "cached_standalone", build)
    return state


def start(ask_again=False):
    return pins.pinned("npm:notes", "latest", silent, ask_again=ask_again)


def on(version):
    return f"npm:notes@{version}", f"npm:{version}"


def test_versions_move_on_after_a_day_or_in_a_terminal(world):
    assert start() == on("1.0.0")
    world.version, world.now = "2.0.0", DAY - 1
    assert start() == on("1.0.0")
    world.now = DAY
    assert start() == on("2.0.0")
    world.version = "3.0.0"
    assert start(ask_again=True) == on("3.0.0")


def test_a_failed_or_ended_update_leaves_the_last_versions(world):
    world.failure = Unavailable("No network.")
    with pytest.raises(Unavailable):
        start()
    world.failure = None
    start()
    world.version, world.now, world.failure = "2.0.0", DAY, Unavailable("No network.")
    assert start() == on("1.0.0")
    world.now, world.failure = 2 * DAY, SystemExit()
    with pytest.raises(SystemExit):
        start()
    assert start() == on("1.0.0")


def test_only_an_exact_version_stays():
    specs = ["@a/b", "b@latest", "b@^1.0.0", "b@1.0", "b@1.0.0 || 2.0.0", "@a/b@1.0.0", "b@1.0.0-rc.1"]
    assert [is_range(locate(f"npm:{spec}")) for spec in specs] == [True] * 5 + [False] * 2
