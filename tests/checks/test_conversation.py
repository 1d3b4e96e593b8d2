import json
from functools import partial

import msgspec
import pytest

from dshrig.checks.turn.result import Act, Conversation, Turn
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Frame, Observation

MANIFEST = Manifest({}, "{}", has_bom=False)
PLUGINS = tuple(Plugin(name=name, manifest=MANIFEST) for name in ("a", "b", "quiet"))


@pytest.fixture
def gate(simulator):
    return partial(_gate, simulator)


def _gate(simulator, refuses, writers=("a", "b")):
    """`refuses(reader, writer, events, plugins)` stands for the hosts "old" and "new"."""
    visits = []

    def written(version, plugins):
        names = [plugin.name for plugin in plugins if plugin.name in writers]
        acts = tuple(Act(event=name, frames=(Frame(f"node_modules/{name}/index.js", 6),)) for name in names)
        log = Conversation(id=" ".join([version, *names]), files={}, shapes=frozenset(names))
        turn = Turn(outcome="finished", writings=acts, conversation=log)
        return Observation(ending="ready", stages={"turn": msgspec.to_builtins(turn)})

    def boot(trial):
        version = trial.side.host.version
        if not trial.visit:
            return written(version, trial.plugins)
        visits.append(trial)
        logs = {log["id"]: log["id"].split() for log in json.loads(trial.visit.settings)}
        answers = {
            name: "refused" if refuses(version, writer, events, trial.plugins) else None
            for name, (writer, *events) in logs.items()
        }
        return Observation(ending="ready", stages={"conversation": answers})

    controls = {version: written(version, ()) for version in ("old", "new")}
    results = simulator.scripted(dict.fromkeys(controls, boot), PLUGINS, controls)
    return [results[plugin].verdict for plugin in PLUGINS], len(visits)


def test_an_ordinary_conversation_costs_no_boot(gate):
    assert gate(lambda *_: False, writers=()) == (["pass"] * 3, 0)


def test_unusual_conversations_that_reopen_cost_one_boot(gate):
    assert gate(lambda *_: False) == (["pass"] * 3, 1)


def test_only_the_writer_of_the_refused_event_is_blamed(gate):
    verdicts, _ = gate(lambda reader, writer, events, plugins: "a" in events)
    assert verdicts == ["broken", "pass", "pass"]


def test_a_conversation_must_reopen_without_the_plugin(gate):
    verdicts, _ = gate(lambda reader, writer, events, plugins: "a" in events and not plugins)
    assert verdicts == ["broken", "pass", "pass"]


def test_a_conversation_that_the_upgrade_loses_is_a_regression(gate):
    verdicts, _ = gate(lambda reader, writer, events, plugins: "b" in events and reader != writer)
    assert verdicts == ["pass", "regressed", "pass"]


def test_a_host_that_reads_no_old_conversation_blames_no_plugin(gate):
    verdicts, _ = gate(lambda reader, writer, events, plugins: reader != writer)
    assert verdicts == ["pass"] * 3
