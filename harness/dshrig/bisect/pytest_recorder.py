"""The pytest plugin that writes down how each of the user's tests ended, one JSON object a line."""

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Literal

import msgspec
import pytest

RECORD_VARIABLE = "DSHRIG_BISECT_RECORD"


class Ending(msgspec.Struct, frozen=True, kw_only=True):
    # Unlike its node id, which holds the host's name, this is the same on every host.
    test: str
    # `unjudged` is a skip, an expected failure, or an error outside the test's own body.
    result: Literal["passed", "failed", "unjudged", "hostless"]
    message: str = ""
    error: str = ""
    file: str | None = None
    line: int | None = None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.when == "call" or not report.passed:
        with Path(os.environ[RECORD_VARIABLE]).open("a", encoding="utf-8", errors="replace") as file:
            print(json.dumps(msgspec.to_builtins(_ending(item, call, report)), ensure_ascii=False), file=file)
    return report


def _ending(item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> Ending:
    test = _name(item)
    if "dsh_provider" not in getattr(item, "fixturenames", ()):
        return Ending(test=test, result="hostless")
    if report.passed:
        return Ending(test=test, result="passed")
    message = call.excinfo.exconly(tryshort=True) if call.excinfo else report.longreprtext
    if report.skipped or call.when != "call" or not call.excinfo:
        return Ending(test=test, result="unjudged", message=message)
    own_lines = [entry.lineno + 1 for entry in call.excinfo.traceback if entry.path == item.path]
    return Ending(
        test=test,
        result="failed",
        message=message,
        error=call.excinfo.typename,
        file=item.location[0].replace(os.sep, "/"),
        line=own_lines[-1] if own_lines else None,
    )


def _name(item: pytest.Item) -> str:
    indices = item.callspec.indices if hasattr(item, "callspec") else {}
    cases = [str(index) for name, index in sorted(indices.items()) if name != "dsh_provider"]
    function = item.nodeid.removesuffix(item.name) + item.name.partition("[")[0]
    return f"{function} (case {'.'.join(cases)})" if cases else function
