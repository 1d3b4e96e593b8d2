from types import SimpleNamespace

import msgspec

from dshrig.checks.turn.result import Act, Conversation, Turn
from dshrig.gate.bench import Bench
from dshrig.gate.conversation import with_conversations
from dshrig.gate.sighting import Sighting
from dshrig.gate.verdict import judge
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.plugin import Plugin
from dshrig.trial.control import Control
from dshrig.trial.observation import Frame, Observation
from dshrig.trial.setup import Setup

MANIFEST = Manifest({}, "{}", has_bom=False)
PLUGINS = tuple(Plugin(name=name, manifest=MANIFEST) for name in ("a", "b", "quiet"))


def gate(refuses, writers=("a", "b")):
    """`refuses(reader, writer, events, plugins)` stands for the hosts "old" and "new"."""
    visits = []

    def written(version, plugins):
        names = [plugin.name for plugin in plugins if plugin.name in writers]
        acts = tuple(Act(event=name, frames=(Frame(f"node_modules/{name}/index.js", 6),)) for name in names)
        log = Conversation(id=" ".join([version, *names]), files={}, shapes=frozenset(names))
        turn = Turn(outcome="finished", writings=acts, conversation=log)
        return Observation(ending="ready", stages={"turn": msgspec.to_builtins(turn)})

    def boot(setup):
        version = setup.host.version
        if not setup.stages:
            return written(version, setup.plugins)
        visits.append(setup)
        logs = {log["id"]: log["id"].split() for log in setup.stages[0].settings}
        answers = {
            name: "refused" if refuses(version, writer, events, setup.plugins) else None
            for name, (writer, *events) in logs.items()
        }
        return Observation(ending="ready", stages={"conversation": answers})

    hosts = [SimpleNamespace(version=version) for version in ("old", "new")]
    benches = [
        Bench(host, Control(written(host.version, ())), PLUGINS, Setup(host=host, stall_seconds=1), boot)
        for host in hosts
    ]
    sides = [
        {one: Sighting(bench.case(one, bench.trial(PLUGINS)), {}) for one in PLUGINS} for bench in benches
    ]
    before, after = with_conversations(benches, sides)
    return [judge(before[plugin], after[plugin]).verdict for plugin in PLUGINS], len(visits)


def test_an_ordinary_conversation_costs_no_boot():
    assert gate(lambda *_: False, writers=()) == (["pass"] * 3, 0)


def test_unusual_conversations_that_reopen_cost_one_boot():
    assert gate(lambda *_: False) == (["pass"] * 3, 1)


def test_only_the_writer_of_the_refused_event_is_blamed():
    verdicts, _ = gate(lambda reader, writer, events, plugins: "a" in events)
    assert verdicts == ["broken", "pass", "pass"]


def test_a_conversation_must_reopen_without_the_plugin():
    verdicts, _ = gate(lambda reader, writer, events, plugins: "a" in events and not plugins)
    assert verdicts == ["broken", "pass", "pass"]


def test_a_conversation_that_the_upgrade_loses_is_a_regression():
    verdicts, _ = gate(lambda reader, writer, events, plugins: "b" in events and reader != writer)
    assert verdicts == ["pass", "regressed", "pass"]


def test_a_host_that_reads_no_old_conversation_blames_no_plugin():
    verdicts, _ = gate(lambda reader, writer, events, plugins: reader != writer)
    assert verdicts == ["pass"] * 3
