"""The pytest plugin that selects requirements and writes down their results for the runner."""

import ast
import inspect
import json
import pickle
import re
import reprlib
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest

from dshrig.base.errors import DshrigError, InputError, Unavailable
from dshrig.replay.events import Collected, Event, Finished, Stopped
from dshrig.replay.model import Checked, Requirement
from dshrig.replay.schedule import Schedule
from dshrig.seams.basics import Json, SeamMissing
from dshrig.testing.plugin import GIVEN_HOST
from dshrig_conformance.observation import PROPERTY
from dshrig_conformance.requirement import MARKER

_MAX_MESSAGE = 4000
_OBJECT = re.compile(r"<(?:\w+\.)*(\w+) object at 0x\w+>")
# A later release may put one where a requirement expected a count, and would then differ from itself.
_RANDOM_ID = re.compile(r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{16,})\b")
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 600
_brief.maxlist = _brief.maxtuple = _brief.maxdict = _brief.maxset = 30


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--suite-events", type=Path)
    parser.addoption("--suite-host", type=Path)
    parser.addoption("--suite-only", action="append", default=[])


def pytest_configure(config: pytest.Config) -> None:
    if host_file := config.getoption("suite_host"):
        config.stash[GIVEN_HOST] = pickle.loads(host_file.read_bytes())
    config.pluginmanager.register(_Recorder(config.getoption("suite_events"), config.getoption("suite_only")))


class _Recorder:
    _schedule: Schedule

    def __init__(self, events: Path, only: Sequence[str]) -> None:
        self._events = events
        self._only = only
        self._requirements: dict[pytest.Item, Requirement] = {}
        self._verdict: dict[str, Any] = {}
        self._seconds = 0.0
        self._comparison: tuple[str, str] | None = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            cause = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self._send(Stopped(f"The suite's {report.nodeid} cannot be loaded: {cause}. Reinstall dshrig."))

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        try:
            self._requirements = _requirements_of(items)
            known = {one.id: one for one in self._requirements.values()}
            chosen = _select(list(known), self._only)
        except DshrigError as error:
            self._send(Stopped(str(error), isinstance(error, InputError)))
            items.clear()
            return
        items[:] = [item for item in items if self._requirements[item].id in chosen]
        self._send(Collected(list(known.values()), [self._requirements[item].id for item in items]))

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.config.option.collectonly or session.testsfailed:
            return None
        self._schedule = Schedule(
            {item: self._requirements[item] for item in session.items}, self._events.parent
        )
        for items in self._schedule.take():
            # Naming a test of another file ends this file's fixtures, and keeps the session's.
            following = next((item for item in session.items if item.path != items[0].path), None)
            for item, next_item in zip(items, [*items[1:], following], strict=True):
                item.ihook.pytest_runtest_protocol(item=item, nextitem=next_item)
                if session.shouldstop:
                    return True
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if reason := self._schedule.obstacle(self._requirements[item]):
            pytest.skip(reason)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, object, object]:
        """What all requirements share, such as the host, is no single requirement's failure."""
        try:
            return (yield)
        except (DshrigError, SeamMissing):
            raise
        except (Exception, pytest.fail.Exception) as error:
            if fixturedef.scope != "session":
                raise
            if isinstance(error, pytest.fail.Exception):
                raise Unavailable(str(error)) from error
            raise Unavailable(f"{fixturedef.argname} could not be set up: {error!r}.") from error

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        if op in ("in", "not in") and isinstance(right, str | bytes | list | dict):
            word = "with" if op == "in" else "without"
            self._comparison = (_brief.repr(right), f"something {word} {_brief.repr(left)}")
        else:
            relation = "" if op in ("==", "is") else f"{op} "
            self._comparison = (_brief.repr(left), relation + _brief.repr(right))

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.when == "setup":
            self._verdict, self._seconds = {"result": "pass"}, 0
        self._seconds += call.duration
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, DshrigError):
            self._send(Stopped(str(error), isinstance(error, InputError)))
            item.session.shouldstop = str(error)
        elif call.excinfo and self._verdict["result"] != "fail":
            self._verdict = self._judge(call.excinfo, self._requirements[item])
        self._comparison = None
        if call.when == "teardown" and not item.session.shouldstop:
            facts = {**msgspec.structs.asdict(self._requirements[item]), **self._verdict}
            test = Checked(**facts, observed=_observed(item), seconds=self._seconds)
            self._schedule.finished(test)
            self._send(Finished(test))

    def _judge(self, raised: pytest.ExceptionInfo[BaseException], requirement: Requirement) -> dict[str, Any]:
        error = raised.value
        if isinstance(error, pytest.skip.Exception | SeamMissing):
            return {"result": "skip", "message": str(error)}
        is_check = isinstance(error, AssertionError | pytest.fail.Exception)
        message = str(error) if is_check else f"{type(error).__name__}: {error}".removesuffix(": ")
        message = _OBJECT.sub(r"\1", message[:_MAX_MESSAGE])
        comparison = self._comparison if self._comparison and _asserts_one_comparison(raised) else None
        actual, expected = comparison or (message, requirement.statement)
        return {"result": "fail", "message": message, "actual": actual, "expected": expected}

    def _send(self, event: Event) -> None:
        line = json.dumps(msgspec.to_builtins(event), ensure_ascii=False)
        # Text from JavaScript can hold lone surrogates, which have no UTF-8 form.
        with self._events.open("a", encoding="utf-8", errors="replace") as file:
            print(line, file=file)


def _asserts_one_comparison(raised: pytest.ExceptionInfo[BaseException]) -> bool:
    """In `a or b` and in `a < b < c`, the last two values compared are not the actual and the expected."""
    entry = raised.traceback[-1]
    return any(
        isinstance(node, ast.Assert)
        and node.lineno <= entry.lineno + 1 <= (node.end_lineno or node.lineno)
        and isinstance(node.test, ast.Compare)
        and len(node.test.ops) == 1
        for node in ast.walk(ast.parse(str(entry.frame.code.fullsource or "")))
    ) and isinstance(raised.value, AssertionError)


def _requirements_of(items: Sequence[pytest.Item]) -> dict[pytest.Item, Requirement]:
    requirements: dict[pytest.Item, Requirement] = {}
    functions: dict[str, object] = {}
    for item in items:
        marker = item.get_closest_marker(MARKER)
        if marker is None or not isinstance(item, pytest.Function):
            raise Unavailable(f"{item.nodeid} is in the suite but is no requirement. Mark or move it.")
        statement = " ".join((inspect.getdoc(item.function) or "").partition("\n\n")[0].split())
        requirement = requirements[item] = Requirement(statement=statement, **marker.kwargs)
        if functions.setdefault(requirement.id, item.function) is not item.function:
            raise Unavailable(f"Two requirements have the id {requirement.id}. Give each its own.")
    tiers = {one.id: one.tier for one in requirements.values()}
    for one in requirements.values():
        # Or a run could pass with a requirement of the first tier unjudged.
        if wrong := [need for need in one.needs if tiers.get(need, 3) > one.tier]:
            raise Unavailable(f"{one.id} needs {wrong[0]}, which is no requirement of its tier or the first.")
    return requirements


def _select(ids: Sequence[str], only: Sequence[str]) -> set[str]:
    """A whole id names that requirement alone, even where longer ids start with it."""
    chosen = set() if only else set(ids)
    for typed in only:
        wanted = typed.strip().lower()
        matches = [one for one in ids if one.lower() == wanted]
        matches = matches or [one for one in ids if wanted and one.lower().startswith(wanted)]
        if not matches:
            raise InputError(f"No requirement's id starts with {typed!r}. --list shows the ids.")
        chosen.update(matches)
    return chosen


def _observed(item: pytest.Item) -> dict[str, Json]:
    facts: dict[str, Json] = {}
    for name, value in item.user_properties:
        if name == PROPERTY:
            facts |= json.loads(_RANDOM_ID.sub("<random>", str(value)))
    return facts
