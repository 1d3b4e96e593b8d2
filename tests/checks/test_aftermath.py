"""The rules on logs and on the aftermath, given observations."""

from pathlib import Path

import msgspec
import pytest

from dshrig.checks.aftermath import leftover, stdout_write, unclean_exit
from dshrig.checks.aftermath.result import Aftermath, Started, Written
from dshrig.checks.case import Boot, Case
from dshrig.checks.load import logged_error
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.trial.control import Control
from dshrig.trial.observation import Fault, Frame, Log, Observation, Origin, Row

PLUGIN = Plugin(name="mine")
HOST = Host("1.0.0", "npm", Path("host"), Path("bin.js"), True, {}, frozenset(), "host")
DEFECT = "TypeError: settings.get is not a function"


def at(line):
    return (Frame("index.js", line),)


TIMER = Origin(frames=at(9))


def case(*logs, waiting=(), stages=("turn",), **aftermath):
    seen = Observation(
        ending="ready",
        rows=(Row(rows=("core",), module="core", state="active"),),
        logs=logs,
        timers_at_last_stage=waiting,
        stages={name: {} for name in stages} | {"aftermath": msgspec.to_builtins(Aftermath(**aftermath))},
    )
    return Case(PLUGIN, Boot(HOST, Control(Observation(ending="ready")), (PLUGIN,), seen))


def log(message, level="error", line=1, **more):
    return Log(level=level, message=message, frames=at(line), **more)


def severities(rule, baseline, target):
    return [problem.severity for problem in rule.RULE.compare(baseline, target)]


@pytest.mark.parametrize(
    "new",
    [
        log("could not save"),
        log(f"settings are off: {DEFECT}", "log"),
        log(f"Failed:\n{DEFECT}", "stderr"),
        log(DEFECT, "warn", during="turn"),
        log(DEFECT, timer=TIMER),
    ],
)
def test_an_error_that_only_the_target_logs_is_a_regression(new):
    assert severities(logged_error, case(), case(new, new)) == ["error"]
    assert severities(logged_error, None, case(new)) == ["note"]


@pytest.mark.parametrize(
    "new",
    [
        log("using the defaults", "warn"),
        log("lastError: none", "log"),
        log("TypeError: fetch failed"),
        log(DEFECT, during="aftermath"),
    ],
)
def test_other_logs_are_no_fault(new):
    assert severities(logged_error, case(), case(new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (log("09:59:58 port 4312 is taken"), log("10:00:01 port 51000 is taken", line=2)),
        (log("no key in <trial>/tmp/aB/key"), log("no key in <trial>/tmp/xY/key", line=2)),
        (log("Mon job kqzv failed"), log("Tue job wxyj failed")),
    ],
)
def test_times_ports_paths_and_ids_are_no_difference(old, new):
    assert severities(logged_error, case(old), case(new)) == []


def test_a_defect_is_new_though_the_same_statement_logged_something_else_before():
    assert severities(logged_error, case(log("no account")), case(log(DEFECT))) == ["error"]


def test_a_log_that_the_baseline_had_not_got_to_is_not_new():
    assert severities(logged_error, case(waiting=(TIMER,)), case(log("late", timer=TIMER))) == []
    assert severities(logged_error, case(stages=()), case(log("late", during="turn"))) == []


@pytest.mark.parametrize(
    ("kind", "old_fate", "expected"),
    [
        ("port", "released", "error"),
        ("port", None, "error"),
        ("port", "left", "note"),
        ("interval", "ended", "error"),
        ("process", "released", "error"),
        ("process", "ended", "note"),
        ("timer", "released", "error"),
        ("timer", "ended", "note"),
        ("timer", None, "note"),
    ],
)
def test_a_leftover_is_a_regression_only_where_the_baseline_was_tidy(kind, old_fate, expected):
    before = case(started=(Started(kind=kind, fate=old_fate, frames=at(1)),) if old_fate else ())
    after = case(started=(Started(kind=kind, fate="left", frames=at(1)),))
    assert severities(leftover, before, after) == [expected]
    assert severities(leftover, None, after) == ["note"]


def test_a_leftover_that_the_baseline_was_about_to_start_is_a_note():
    after = case(started=(Started(kind="port", fate="left", frames=at(1), timer=TIMER),))
    assert severities(leftover, case(waiting=(TIMER,)), after) == ["note"]


def test_a_disposer_that_throws_is_told_once():
    thrown = (Fault(name="Error", message="no", frames=at(2)),)
    after = case(thrown=thrown, started=(Started(kind="port", fate="left", frames=at(1)),))
    assert severities(unclean_exit, case(), after) == ["error"]
    assert severities(unclean_exit, case(thrown=thrown), after) == ["note"]
    assert severities(leftover, case(), after) == []


def test_stdout_is_a_regression_only_where_it_was_clean():
    after = case(stdout=(Written(text="hello", frames=at(1)),))
    assert severities(stdout_write, case(), after) == ["error"]
    assert severities(stdout_write, case(stdout=(Written(text="hi", frames=at(2)),)), after) == ["note"]


def test_a_printed_error_is_left_to_the_rule_on_logs():
    after = case(log(DEFECT, "log"), stdout=(Written(text=DEFECT, frames=at(1)),))
    assert severities(stdout_write, case(), after) == []
