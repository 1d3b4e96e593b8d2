from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from dshrig.base.errors import InputError
from dshrig.checks.causes import Cause
from dshrig.matrix.job import Outcome
from dshrig.matrix.merge import _consistent, merge
from dshrig.matrix.rows import _with_second_look, walk
from dshrig.matrix.shard import Shard, parse_shard
from dshrig.reports.matrix import Cell, Matrix, Support
from dshrig.reports.model import Finding, HostSummary, SurfaceUse
from dshrig.trial.observation import Contribution, Observation

# By letter: passes, is broken, has silently lost its tool, is only refused, is both, is never enabled.
CONDUCT = {
    "p": {},
    "b": {"fault": "throws"},
    "l": {"tools": ()},
    "r": {"refused": True},
    "x": {"refused": True, "fault": "throws"},
    "u": {"disabled": True},
}


class World:
    """By plugin, a letter a host."""

    def __init__(self, simulator, gives=None, awaits=None, **conduct):
        self.simulator, self.conduct = simulator, conduct
        self.hosts = [f"0.1.{index}" for index in range(len(next(iter(conduct.values()))))]
        self.services = {
            name: {"provides": (gives or {}).get(name), "needs": tuple((awaits or {}).get(name, ()))}
            for name in conduct
        }

    def cells(self, wanted=None):
        columns = [
            {name: CONDUCT[row[index]] | self.services[name] for name, row in self.conduct.items()}
            for index in range(len(self.hosts))
        ]
        cells, self.boots = self.simulator.matrix(*columns, names=self.hosts, wanted=wanted, aborts=False)
        return sorted(cells, key=lambda cell: (cell.plugin, cell.host))


@pytest.fixture(scope="session")
def world(simulator):
    return partial(World, simulator)


def verdicts(cells, plugin):
    return " ".join(cell.verdict for cell in cells if cell.plugin == plugin)


def shards_of(world, count):
    grid = [(plugin, host) for plugin in world.conduct for host in world.hosts]
    files = {}
    for shard in (Shard(number, count) for number in range(1, count + 1)):
        share = shard.share(grid)
        cells = world.cells({host for _, host in share}) if share else []
        files[Path(f"{shard.number}.json")] = Matrix(
            hosts=[HostSummary(role="target", requested=host, version=host) for host in world.hosts],
            plugins=[Support(name=plugin, version="1.0.0") for plugin in world.conduct],
            cells=[cell for cell in cells if (cell.plugin, cell.host) in share],
            shard=str(shard),
            run="one",
            seconds=1.0,
        )
    return files


def test_a_silent_loss_is_seen_against_the_oldest_host_on_which_it_works(world):
    cells = world(a="bupllp").cells()
    assert verdicts(cells, "a") == "broken unknown pass broken broken pass"
    assert [cell.compared_with for cell in cells] == [None] * 3 + ["0.1.2"] * 3


@pytest.mark.parametrize(("missing", "verdict"), [("member", "broken"), (None, "pass")])
def test_a_host_with_no_verdict_still_shows_what_a_later_one_has_removed(missing, verdict):
    def judge(baseline, host, group):
        cell = Cell(plugin="a", host=host, verdict="pass" if (baseline, host) == (None, "2") else "unknown")
        error = Finding(rule="r", severity="error", message="", advice="", cause=Cause("", missing=missing))
        used = [SurfaceUse(kind="tool", name="t")]
        return Outcome(cells=[replace(cell, findings=[error] * bool(baseline), surfaces=used)])

    cells = walk(_with_second_look(judge), ["a"], ["1", "2"], ["1", "2"]).cells
    assert verdicts(cells, "a") == f"unknown {verdict}"


def test_healthy_plugins_share_one_boot_a_host(world):
    gate = world(**{f"p{number}": "ppp" for number in range(50)})
    assert ({cell.verdict for cell in gate.cells()}, gate.boots) == ({"pass"}, (1, 1, 1))


def test_a_clash_with_a_stranger_is_no_finding(simulator, aborts):
    cells, _ = simulator.matrix(
        {"touchy": {"fault": "throws", "beside": "other"}, "other": {}}, aborts=aborts
    )
    assert [(cell.verdict, cell.findings) for cell in cells] == [("pass", [])] * 2


def test_a_host_that_only_refuses_counts_as_working(world):
    cells = world(a="xrl").cells()
    assert verdicts(cells, "a") == "refused refused broken"
    assert [cell.works for cell in cells] == [False, True, False]


def test_a_plugin_is_said_to_run_beside_those_that_it_needs(world):
    cells = world(
        {"b": "B", "c": "C", "d": "D"}, {"a": "B", "b": "C"}, a="pp", b="pp", c="pp", d="pp"
    ).cells()
    assert {cell.verdict for cell in cells} == {"pass"}
    assert cells[1].reason == "It ran beside b and c, which it needs."


def test_a_provider_that_fails_is_not_held_against_its_consumer(world):
    cells = world({"b": "B"}, {"a": "B"}, a="ppp", b="bpb").cells()
    assert verdicts(cells, "a") == "unknown pass unknown"
    assert "a service that b fails to give" in cells[0].reason


def test_a_wait_for_what_nobody_gives_is_broken(world):
    assert verdicts(world({"b": "B"}, {"a": "C"}, a="pp", b="bp").cells(), "a") == "broken broken"


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    rows=st.lists(st.text("pblrxu", min_size=4, max_size=4), min_size=3, max_size=3), count=st.integers(1, 14)
)
def test_any_sharding_merges_to_the_whole(world, rows, count):
    gate = world({"b": "B"}, {"a": "B"}, **dict(zip("abc", rows, strict=True)))
    assert merge(shards_of(gate, count)).cells == gate.cells()


def test_a_missing_shard_is_unknown_and_offers_no_range(world):
    files = shards_of(world(a="pp", b="pp"), 4)
    assert merge(files).exit_code == 0
    del files[Path("4.json")]
    merged = merge(files)
    assert (merged.exit_code, verdicts(merged.cells, "b")) == (3, "pass unknown")
    assert [plugin.engines for plugin in merged.plugins] == [">=0.1.0 <=0.1.1", None]


def test_a_pass_is_not_trusted_from_a_shard_that_missed_the_baseline(world):
    first, second = Path("1.json"), Path("2.json")
    merged = merge({first: shards_of(world(a="pl"), 2)[first], second: shards_of(world(a="ul"), 2)[second]})
    assert verdicts(merged.cells, "a") == "pass unknown"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"run": "other"}, "different runs"),
        ({"shard": "2/3"}, "different runs"),
        ({"shard": "1/2"}, "Keep one"),
        ({"shard": None}, "no shard"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(world, change, message):
    files = shards_of(world(a="pp"), 2)
    files[Path("2.json")] = replace(files[Path("2.json")], **change)
    with pytest.raises(InputError, match=message):
        merge(files)


@pytest.mark.parametrize("text", ["", "0/2", "3/2", "1", "1/0", "a/b", "1/99999"])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(InputError, match="no shard"):
        parse_shard(text)


@pytest.mark.parametrize(("hosts_own", "verdict"), [("store", "pass"), ("other", "unknown")])
def test_a_stranger_that_gives_a_service_of_the_hosts_is_no_ones_need(simulator, hosts_own, verdict):
    control = Observation(ending="ready", contributions=(Contribution(kind="service", name=hosts_own),))
    conduct = {"user": {"wants": "store"}, "wrecker": {"provides": "store", "fault": "throws-late"}}
    cells, _ = simulator.matrix(conduct, names=["1"], aborts=True, control=control)
    assert {cell.plugin: cell.verdict for cell in cells} == {"user": verdict, "wrecker": "broken"}


def test_a_plugin_that_works_in_part_is_compared_until_it_works_wholly(simulator):
    both, flawed = {"tools": ("main", "more")}, {"nested_part_throws": True}
    columns = [{"p": one} for one in (both | flawed, flawed, both, both)]
    for wanted in (None, ["4"]):
        cells, _ = simulator.matrix(*columns, names=list("1234"), wanted=wanted, aborts=False)
        assert [(cell.verdict, cell.compared_with) for cell in cells] == [
            ("broken", None),
            ("broken", "1"),
            ("pass", "1"),
            ("pass", "3"),
        ]
        assert "lost-contribution" in {finding.rule for finding in cells[1].findings}
    assert list(_consistent(cells)) == cells
