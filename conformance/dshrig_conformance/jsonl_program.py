"""An implementation of `--jsonl`, seen from outside: a line with a command in, a line with an answer out."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from dshrig.base.errors import InputError, Unavailable
from dshrig.process.tree import ProcessTree
from dshrig_conformance.template import and_said, parse_template
from dshrig_conformance.waiting import PATIENCE, START_PATIENCE

_MAX_LINE = 32 * 1024 * 1024
Answer = dict[str, Any]


class NoAnswer(AssertionError):
    """The program ended or wrote something else, which fails the requirement that asked."""


class _Silent(NoAnswer):
    """Nothing came in time."""


class JsonlProgram:
    """`command` is what the user gave as --command, or an argv. Close it, or use it in a `with` block."""

    def __init__(self, command: str | Sequence[str]) -> None:
        self._argv = parse_template("--command", command).fill() if isinstance(command, str) else command
        self._run: _Run | None = None
        self._is_interactive = False
        self._stall = ""
        started = time.monotonic()
        try:
            self._exchange(["true"], START_PATIENCE)
        except (NoAnswer, OSError) as error:
            if isinstance(error, _Silent) or not isinstance(command, str):
                subject = "--command" if isinstance(command, str) else "The reference"
                raise Unavailable(f"{subject} does not answer: {error}. Run the suite again.") from None
            raise InputError(
                f"--command does not answer a line of JSON: {error}. Correct it; it may need --jsonl."
            ) from None
        # Taking a slow start for a program that waits for the end of its input costs only time.
        allowed = 1 + 3 * (time.monotonic() - started)
        self._is_interactive = True
        try:
            self._exchange(["true"], allowed)
            self._exchange(["true"], allowed)
        except NoAnswer:
            self._is_interactive = False

    def ask(self, command: str) -> Answer:
        return self.ask_all([command])[0]

    def ask_all(self, commands: Sequence[str]) -> list[Answer]:
        """Needs one start even of a program that answers only at the end of its input."""
        # Shrinking a counter-example would otherwise wait as long again at each step.
        if not self._stall:
            try:
                return self._exchange(commands, PATIENCE if self._run else START_PATIENCE)
            except _Silent as error:
                self._stall = str(error)
        raise Unavailable(f"--command stalled: {self._stall}. Find out why, and run the suite again.")

    def _exchange(self, commands: Sequence[str], seconds: float) -> list[Answer]:
        """`seconds` is for each answer."""
        run = self._run = self._run or _Run(self._argv)
        try:
            run.send(commands, is_last=not self._is_interactive)
            return [run.answer(command, seconds) for command in commands]
        except NoAnswer:
            self.close()
            raise
        finally:
            if not self._is_interactive:
                self.close()

    def close(self) -> None:
        if self._run:
            self._run.end()
            self._run = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def program_under_test(command: str | None, *, reference: str) -> JsonlProgram:
    """`reference` is the command of `dshrig wsl` that stands in where the user named none."""
    argv = (sys.executable, "-P", "-m", "dshrig", "wsl", reference, "--jsonl")
    return JsonlProgram(argv if command is None else command)


class _Run:
    """Threads do the reading and writing: either can block, and Windows cannot poll a pipe."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._tree = ProcessTree(
            argv,
            cwd=Path.cwd(),
            env=os.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
        )
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._lines: queue.Queue[bytes] = queue.Queue()
        for work in (self._write, self._read):
            threading.Thread(target=work, daemon=True).start()

    def send(self, commands: Sequence[str], *, is_last: bool) -> None:
        self._requests.put("".join(json.dumps({"command": one}) + "\n" for one in commands).encode())
        if is_last:
            self._requests.put(b"")

    def answer(self, command: str, seconds: float) -> Answer:
        asked = repr(command[:200])
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            raise _Silent(f"there was no answer to {asked} in {seconds:g} s") from None
        if not line:
            self._stderr.seek(0)
            raise NoAnswer(f"it ended with no answer to {asked}{and_said(self._stderr.read())}")
        with suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(line), dict):
                return answer
        raise NoAnswer(f"the answer to {asked} is no JSON object: {line[:200].decode(errors='replace')!r}")

    def end(self) -> None:
        self._requests.put(b"")
        self._tree.end()
        self._stderr.close()

    def _write(self) -> None:
        assert self._tree.process.stdin
        with suppress(OSError), self._tree.process.stdin as stdin:
            for request in iter(self._requests.get, b""):
                stdin.write(request)
                stdin.flush()

    def _read(self) -> None:
        assert self._tree.process.stdout
        with self._tree.process.stdout as stdout:
            while line := stdout.readline(_MAX_LINE):
                if line.strip():
                    self._lines.put(line)
        self._lines.put(b"")
