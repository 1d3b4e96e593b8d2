"""The user's own pytest tests as the check, run with their own settings on each host."""

import os
import subprocess
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError, Unavailable
from dshrig.bisect import pytest_recorder
from dshrig.bisect.check import Build, Check, Reading
from dshrig.bisect.model import Symptom
from dshrig.bisect.pytest_recorder import RECORD_VARIABLE, Ending
from dshrig.process import tree
from dshrig.storage.scratch import scratch

_MAX_SECONDS = 1800
_MAX_MESSAGE = 2000


@dataclass(frozen=True)
class PytestReading(Reading):
    endings: tuple[Ending, ...] = ()


class PytestCheck(Check):
    def __init__(self, node: str) -> None:
        if not node.strip() or not Path(node.partition("::")[0]).exists():
            raise InputError(
                f"--test {node!r} names no file. Give a pytest node, such as tests/a.py::test_b."
            )
        self._node = node

    def read(self, build: Build) -> Reading:
        endings, last_words = self._run(build)
        if not endings:
            raise Unavailable(f"pytest ran no test of {self._node}: {last_words}")
        if all(ending.result == "hostless" for ending in endings):
            raise InputError(f"No test of {self._node} uses dsh_host, so the host cannot change its result.")
        failures: dict[Hashable, Symptom] = {
            (ending.test, ending.line, ending.error): Symptom(
                rule=ending.test, message=ending.message[:_MAX_MESSAGE], file=ending.file, line=ending.line
            )
            for ending in endings
            if ending.result == "failed"
        }
        doubt = next((_no_result(ending) for ending in endings if ending.result == "unjudged"), None)
        return PytestReading(failures, doubt, tuple(endings))

    def doubt(self, reading: Reading, followed: Symptom) -> str | None:
        """Only the followed test counts, and it has to be seen to pass."""
        endings = reading.endings if isinstance(reading, PytestReading) else ()
        own = [ending for ending in endings if ending.test == followed.rule]
        if not own:
            return f"{followed.rule} did not run."
        return next((_no_result(ending) for ending in own if ending.result != "passed"), None)

    def command(self, good: Build, bad: Build) -> list[str]:
        return ["pytest", self._node, f"--dsh-host={bad.spec}"]

    def _run(self, build: Build) -> tuple[list[Ending], str]:
        with scratch("bisect-test") as folder:
            record = folder / "endings.jsonl"
            record.touch()
            argv = [
                *(sys.executable, "-m", *self.command(build, build), "-p", pytest_recorder.__name__),
                *("--maxfail=0", "--quiet", "--tb=line", "--color=no", "-o", f"cache_dir={folder / 'cache'}"),
            ]
            environment = {**os.environ, RECORD_VARIABLE: str(record), "PYTHONDONTWRITEBYTECODE": "1"}
            try:
                ended = tree.run(argv, cwd=Path.cwd(), env=environment, timeout=_MAX_SECONDS)
            except subprocess.TimeoutExpired as error:
                raise Unavailable(f"{self._node} did not finish in {_MAX_SECONDS} seconds.") from error
            # A process that was killed may have left half a line.
            endings = msgspec.json.Decoder(Ending).decode_lines(record.read_bytes().rpartition(b"\n")[0])
        lines = f"{ended.stderr}\n{ended.stdout}".strip().splitlines() or ["it printed nothing"]
        return endings, next((line for line in lines if line.startswith(("E  ", "ERROR"))), lines[-1])


def _no_result(ending: Ending) -> str:
    return f"{ending.test} gave no result: {ending.message[:_MAX_MESSAGE]}"
