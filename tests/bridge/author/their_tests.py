"""`test_drivers.py` runs these in a project of their own. They count on their order."""

import json
from pathlib import Path

import pytest

from dshrig.base.errors import InputError
from dshrig.bridge.results import PluginFailed
from dshrig.seams.basics import SeamError

PLUGIN = Path(__file__).parent
ENTRY = PLUGIN / "index.js"
SLIP = 1 + ENTRY.read_text("utf-8").splitlines().index("const slip = (nothing) => nothing.member")


@pytest.fixture
def host(dsh_host):
    dsh_host.load(PLUGIN)
    return dsh_host


def test_each_surface(host):
    turn = host.turn("Note this.", [("note", {"text": "a"}), ("note", {"text": "secret"})])
    assert (turn.finished, turn.reply) == (True, "Done.")
    assert [(call.value, call.refused) for call in turn.calls] == [(1, False), (None, True)]
    assert turn.calls[0].text == "Kept 1"
    assert "Kept 1" in json.dumps(host.turn("Again.").requests[0])
    first = host.command("/notes")
    assert first.kind == "success"
    assert host.command("/notes") == first
    host.new_conversation()
    assert host.command("/notes").text != first.text
    assert host.route("/notes").value == {"count": 1, "files": ["a"] * 3, "hasTalked": True}
    posted = host.route("/notes", "POST", body={"a": None}, headers={"Tag": "x"})
    assert (posted.status, posted.value) == (200, ["x", {"a": None}])
    assert host.provider("parrot").reply == "Squawk."


def test_seams(dsh_host):
    dsh_host.ctx.provide("mine", 1)
    assert dsh_host.ctx.get("mine") == 1
    print("seams ran on", dsh_host.name)


def test_nothing_is_left_of_an_earlier_test(dsh_host):
    dsh_host.ctx.provide("mine", 2)
    dsh_host.load(PLUGIN)
    assert dsh_host.route("/notes").value == {"count": 0, "files": [], "hasTalked": False}


def test_each_fault_has_its_line(host, tmp_path):
    results = [
        host.turn("Go.", [("note", {"text": "trip"})], check=False),
        host.command("/notes trip", check=False),
        host.command("/notes late", check=False),
        host.route("/notes", "DELETE", check=False),
        host.provider("parrot", "Now trip.", check=False),
    ]
    places = [[(fault.file, fault.line) for fault in result.faults] for result in results]
    assert places == [[(str(ENTRY), SLIP)]] * len(results), results
    with pytest.raises(PluginFailed, match="no such command"):
        host.command("/absent")
    with pytest.raises(PluginFailed, match="absent"):
        host.turn("Go.", [("absent", {})])
    with pytest.raises(PluginFailed, match=r"\n.*absent"):
        host.provider("absent")
    with pytest.raises(InputError, match="slash"):
        host.route("notes")
    with pytest.raises(InputError, match="pairs"):
        host.turn("Go.", ["note"])
    host.load(PLUGIN, {"slips": True})
    with pytest.raises(SeamError, match="member"):
        host.turn("Go.")
    (tmp_path / "package.json").write_text("{}")
    (tmp_path / "index.js").write_text("exports.inject = ['absent']; exports.apply = () => {}")
    host.load(tmp_path)
    with pytest.raises(SeamError, match="nothing provides absent"):
        host.turn("Go.")


@pytest.fixture(scope="module")
def wide_scope(dsh_provider):
    with dsh_provider.scope() as scope:
        yield scope, scope.load(PLUGIN, {"slips": True})


def test_red(host):
    host.turn("Go.", [("note", {"text": "trip"})])


def test_a_wider_fixture_may_load(wide_scope):
    with pytest.raises(SeamError, match="member") as thrown:
        wide_scope[1].settled().result(10)
    assert str(thrown.value.__cause__) == f"Thrown at {ENTRY}:{SLIP}"
