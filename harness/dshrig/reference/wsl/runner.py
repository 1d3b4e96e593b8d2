"""The one place that starts `wsl.exe`."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass

from dshrig.base.errors import Unavailable
from dshrig.reference.wsl.launcher_errors import commands_own
from dshrig.reference.wsl.result import Result, without_noise
from dshrig.reference.wsl.script import deliver
from dshrig.reference.wsl.settings import Settings
from dshrig.seams.basics import AbortSignal, SeamError
from dshrig.seams.subprocess import Collect, Collected, ProcessHandle, Read, SpawnSpec, StdinData, Subprocess

GRACE_MS = 3000
PROBE_TIMEOUT_MS = 30_000
SPILL_BYTES = 64 * 2**20
_MINUS_ONE_ON_WINDOWS = 2**32 - 1


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    distro: str | None = None
    stdin: str | None = None
    timeout_ms: int | None = PROBE_TIMEOUT_MS


class Runner:
    def __init__(self, subprocess: Subprocess, settings: Settings) -> None:
        self._subprocess = subprocess
        self._settings = settings
        self._launcher: str | None = None

    def launcher(self) -> str:
        """A full path, since Windows would look for a bare name in the working folder first."""
        if self._launcher is None:
            with _starting():
                self._launcher = self._subprocess.resolve_executable(self._settings.launcher).result()
        return self._launcher

    def bash(
        self,
        script: str,
        distro: str | None,
        *,
        login: bool = False,
        stdin: str | None = None,
        timeout_ms: int | None = PROBE_TIMEOUT_MS,
    ) -> Launch:
        """Without `login`, nothing that the user's profile prints is mixed into the answer."""
        bash = [self.launcher(), *(("-d", distro) if distro else ()), "-e", "bash", "-lc" if login else "-c"]
        argv, stdin = deliver(bash, script, stdin)
        return Launch(argv, distro, stdin, timeout_ms)

    def run(self, launch: Launch, signal: AbortSignal) -> Result:
        return self.finish(launch, self.start(launch, signal), signal)

    def start(self, launch: Launch, signal: AbortSignal) -> ProcessHandle:
        window = Collect(self._settings.max_output_bytes, SPILL_BYTES)
        spec = SpawnSpec(
            argv=launch.argv,
            cwd=os.path.realpath("."),
            grace_ms=GRACE_MS,
            stdin="ignore" if launch.stdin is None else StdinData(launch.stdin),
            stdout=window,
            stderr=window,
            env={"WSL_UTF8": "1"},
            signal=signal,
        )
        with _starting():
            return self._subprocess.spawn(spec)

    def finish(self, launch: Launch, process: ProcessHandle, signal: AbortSignal) -> Result:
        seconds = None if launch.timeout_ms is None else launch.timeout_ms / 1000
        timed_out = seconds is not None and not wait([process.done], seconds).done
        if timed_out:
            process.terminate()
        with _starting():
            outcome = process.done.result()
        if timed_out or signal.aborted:
            # The launcher may be gone before a descendant that ignores the first signal.
            wait([process.wait_for_exit()], 2 * GRACE_MS / 1000)
        stdout, stderr = _read(process.collected_stdout), _read(process.collected_stderr)
        window = self._settings.max_output_bytes
        result = Result(
            exit_code=-1 if outcome.exit_code == _MINUS_ONE_ON_WINDOWS else outcome.exit_code,
            signal=outcome.signal,
            timed_out=timed_out,
            timeout_ms=launch.timeout_ms,
            truncated=stdout.lossy or stderr.lossy,
            stdout=stdout.text,
            stderr=without_noise(stderr.text),
            stdout_total_bytes=stdout.next_offset,
            stdout_dropped_bytes=max(0, stdout.next_offset - window),
            stderr_total_bytes=stderr.next_offset,
            stderr_dropped_bytes=max(0, stderr.next_offset - window),
            stdout_spill_path=stdout.spill_path,
            stderr_spill_path=stderr.spill_path,
        )
        return commands_own(result, launch.distro)


def _read(stream: Collected | None) -> Read:
    if stream is None:
        raise Unavailable("the host collected no output. Use a DSH release on which `dshrig replay` passes.")
    return stream.read_from(0)


@contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except SeamError as error:
        raise Unavailable(
            f"could not start the WSL launcher ({error}). Check that WSL is installed."
        ) from None
