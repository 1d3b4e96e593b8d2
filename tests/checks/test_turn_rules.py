from types import SimpleNamespace

import msgspec
import pytest

from dshrig.checks.case import Boot, Case
from dshrig.checks.causes import Cause, Quote
from dshrig.checks.turn import model_request, turn_failed
from dshrig.checks.turn.result import Act, Addition, Thrown, Turn
from dshrig.plugins.plugin import Plugin
from dshrig.trial.control import Control
from dshrig.trial.observation import Contribution, Fault, Frame, Observation, Row

PLUGIN = Plugin(name="mine")
HERE = (Frame("index.js", 3),)
ELSEWHERE = (Frame("node_modules/other/index.js", 3),)


def case(*additions, registered=(), outcome="finished", tool_ran=True, **fields):
    sent = "\n".join(added.text for added in additions)
    turn = Turn(outcome=outcome, tool_ran=tool_ran, additions=additions, sent=sent, **fields)
    rows = (Row(rows=("tools",), module="tools", state="active"),)
    seen = Observation(
        ending="ready", rows=rows, contributions=registered, stages={"turn": msgspec.to_builtins(turn)}
    )
    control = Control(Observation(ending="ready", rows=rows))
    return Case(PLUGIN, Boot(SimpleNamespace(version="1"), control, (PLUGIN,), seen))


def message(text, line=3):
    return Addition(kind="message", text=text, frames=(Frame("index.js", line),))


def named(kind, text="Be brief."):
    return Addition(kind=kind, name="brief", text=text, frames=HERE)


def severities(rule, before, after):
    return [problem.severity for problem in rule.RULE.compare(before, after)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([named("tool")], [], ["error"]),
        ([named("prompt section")], [], ["error"]),
        ([message("Be brief.")], [], ["error"]),
        ([message("One."), message("Two.", 9)], [message("Two.", 9)], ["error"]),
        ([message("One."), message("Two.", 9)], [message("Deux.", 9)], ["error", "note"]),
        ([named("prompt section")], [named("prompt section", "Be short.")], ["note"]),
        ([named("prompt section")], [message("Be short.", 9)], ["note"]),
        ([named("prompt section")], [message("Be brief.", 9)], []),
        ([message("At 10:01 in <trial>/a, 0a1b2c3d4e")], [message("At 9:59 in <trial>/b, ffee001122")], []),
        ([Addition(kind="message", text="Hello.", frames=ELSEWHERE)], [], []),
        ([], [named("tool")], []),
    ],
)
def test_what_reaches_the_model_is_compared(before, after, expected):
    assert severities(model_request, case(*before), case(*after)) == expected


def test_a_turn_that_ended_early_shows_no_loss():
    assert severities(model_request, case(named("tool")), case(outcome="failed")) == []


def test_a_tool_that_is_not_even_registered_is_left_to_its_own_rule():
    registered = (Contribution(kind="tool", name="brief", frames=HERE),)
    before = case(named("tool"), registered=registered)
    assert severities(model_request, before, case()) == []
    assert severities(model_request, before, case(registered=registered)) == ["error"]


@pytest.mark.parametrize(("frames", "places"), [(HERE, [("index.js", 3)]), (ELSEWHERE, []), ((), [])])
def test_a_failure_goes_to_the_plugin_on_the_stack(frames, places):
    fault = Fault(name="TypeError", message="x is not a function", frames=frames)
    for failed in (case(outcome="failed", error=fault), case(tool_error=fault)):
        assert [problem.place for problem in turn_failed.RULE.inspect(failed)] == places


def test_a_refusal_is_an_error_only_where_the_baseline_allowed_the_call():
    refusing = case(tool_ran=False, refusals=(Act(event="tools/pre-execute", frames=HERE),))
    assert list(turn_failed.RULE.inspect(refusing)) == []
    assert severities(turn_failed, refusing, refusing) == []
    assert severities(turn_failed, case(), refusing) == ["error"]


def test_a_contained_error_is_a_note_unless_it_is_new():
    throwing = case(thrown=(Thrown(event="session/event", name="Error", message="no", frames=HERE),))
    assert severities(turn_failed, case(), throwing) == ["error"]
    assert severities(turn_failed, throwing, throwing) == ["note"]
    assert severities(turn_failed, None, throwing) == ["note"]


def test_a_writer_answers_for_the_hosts_error_only_once_it_is_accused():
    fault = Fault(name="Error", message="unknown source kind")
    failed = case(outcome="failed", error=fault, writings=(Act(event="user/message", frames=HERE),))
    assert list(turn_failed.RULE.inspect(failed)) == []
    (problem,) = turn_failed.RULE.inspect(Case(PLUGIN, failed.boot, accused=True))
    assert (problem.place, problem.is_certain) == (("index.js", 3), False)
    assert problem.cause == Cause("bad-write", what="turn", error=Quote("unknown source kind", "Error"))
