"""A host that has the plugin, and the fake WSL that it calls."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pytest

from dshrig.seams.basics import Json
from dshrig.seams.provider import Scope
from dshrig.seams.tools import ToolResult
from dshrig_conformance.waiting import PATIENCE, within
from dshrig_fakes.wsl.install import FakeWsl, install_wsl

SOURCE = "docs/wsl.md"
WINDOW = 65_536
NOTHING_RUNS = "Wsl/Service/WSL_E_VM_MODE_INVALID_STATE"
# Given only to a launcher that runs nothing.
DESTRUCTIVE = "rm -r no-such-tree"
CONFIGURED = {
    "DSH_WSL_DISTRO": "Debian",
    "DSH_WSL_TIMEOUT_MS": "1500",
    "DSH_WSL_MAX_TIMEOUT_MS": "50000",
    "DSH_WSL_MAX_OUTPUT_BYTES": "2048",
    "DSH_WSL_WORKDIR": "/usr",
}
MISCONFIGURED = {
    "DSH_WSL_TIMEOUT_MS": "soon",
    "DSH_WSL_MAX_TIMEOUT_MS": "-5",
    "DSH_WSL_MAX_OUTPUT_BYTES": "1023",
    # A good one, which the bad ones must not take with them.
    "DSH_WSL_WORKDIR": "session",
}


def install_machine(folder: Path, *, warns_of_proxy: bool = False, failure: str | None = None) -> FakeWsl:
    fake = install_wsl(folder, warns_of_proxy=warns_of_proxy, failure=failure)
    # wsl-env must never reach this machine's own daemon or driver.
    for name in ("docker", "nvidia-smi"):
        (fake.programs / name).write_text("#!/bin/sh\nexit 1\n", "utf-8")
        (fake.programs / name).chmod(0o755)
    return fake


class Sleeper:
    """A command with a child. Both hold a pipe, which shows their end in any PID namespace."""

    def __init__(self, pipe: Path, reader: int, patience: float) -> None:
        self.command = f"exec 3>{pipe.name}; sleep 120 & echo begun; touch {pipe.name}.up; wait"
        self._sign, self._reader, self._patience = pipe.with_suffix(".up"), reader, patience

    def has_begun(self) -> bool:
        return self._sign.exists()

    def await_start(self) -> None:
        assert within(self._patience, self.has_begun), "the command did not start"

    def await_end(self) -> None:
        assert within(self._patience, self._is_gone), "the Linux side is still running"

    def _is_gone(self) -> bool:
        try:
            return not os.read(self._reader, 1)
        except BlockingIOError:
            return False


class Stage:
    def __init__(self, scope: Scope, folder: Path, patience: float = PATIENCE) -> None:
        self.scope = scope
        self._folder = folder
        self._patience = patience
        self.fake = install_machine(folder)
        self.fake.log.write_bytes(b"")

    def change_machine(self, *, warns_of_proxy: bool = False, failure: str | None = None) -> None:
        install_machine(self._folder, warns_of_proxy=warns_of_proxy, failure=failure)

    @cached_property
    def agent(self) -> Json:
        return self.scope.agent()

    def attempt(self, tool: str, **arguments: Json) -> ToolResult:
        try:
            result = self.scope.ctx.tools.execute(tool, arguments, agent=self.agent).result(self._patience)
        except TimeoutError:
            pytest.fail(f"{tool} gave no answer in {self._patience:g} s")
        # Or a plugin without the tool would meet each requirement that asks for an error.
        if result.error_code == "UNKNOWN_TOOL":
            pytest.fail(" ".join([f"The host has no tool {tool}.", *self.scope.logs()]))
        return result

    def call(self, tool: str, **arguments: Json) -> ToolResult:
        result = self.attempt(tool, **arguments)
        assert not result.is_error, f"{tool} failed: {result.text}"
        return result

    def run(self, command: str, **arguments: Json) -> ToolResult:
        return self.call("wsl", command=command, description="A check", **arguments)

    def output(self, command: str, **arguments: Json) -> str:
        return str(self.run(command, **arguments).value["stdout"]).removesuffix("\n")

    def refusal(self, command: str, **arguments: Json) -> str:
        result = self.attempt("wsl", command=command, description="A check", **arguments)
        assert result.is_error, f"it gave a result in place of an error: {result.text}"
        return result.text

    def was_launched(self, text: str) -> bool:
        return any(text in word for launch in self.fake.launches() for word in launch)

    def start_job(self, command: str, **arguments: Json) -> str:
        """With the host's own job tools, which a stock profile gives only to its presets."""
        ctx = self.scope.ctx
        if all(tool["name"] != "job_output" for tool in ctx.tools.schemas()):
            ctx.plugin(ctx.import_plugin("@deepseek-ai/dsh-tool-jobs")).settled().result(self._patience)
        started = self.run(command, runInBackground=True, **arguments)
        job = started.value.get("jobId")
        assert job, f"it gave no job id: {started.text}"
        assert job in started.text
        return str(job)

    def job_output(self, job: str) -> str:
        return self.call("job_output", job_id=job, wait=True).text

    @contextmanager
    def sleeper(self) -> Iterator[Sleeper]:
        pipe = self.fake.home / uuid.uuid4().hex
        reader = _open_pipe(pipe)
        try:
            yield Sleeper(pipe, reader, self._patience)
        finally:
            os.close(reader)


def _open_pipe(path: Path) -> int:
    if sys.platform == "win32":
        raise NotImplementedError("the fake wsl.exe needs a POSIX system")
    os.mkfifo(path)
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK)
