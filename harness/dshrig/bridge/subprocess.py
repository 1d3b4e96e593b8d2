"""The host's `ctx.subprocess`."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import cast

from dshrig.bridge.remote import Remote, invoke, operate
from dshrig.bridge.values import UNDEFINED, present
from dshrig.seams.basics import AbortSignal, Json
from dshrig.seams.subprocess import Collect, Outcome, ProcessHandle, Read, SpawnSpec, StdinData


@dataclass(frozen=True)
class _Collected:
    reader: Remote

    def read_from(self, offset: int) -> Read:
        read = invoke(self.reader, "readFrom", offset)
        return Read(read["text"], read["nextOffset"], read["lossy"], read.get("spillPath"))


@dataclass(frozen=True)
class _Writable:
    stream: Remote

    def write(self, data: bytes, /) -> object:
        return invoke(self.stream, "write", data)

    def close(self) -> None:
        invoke(self.stream, "end")


@dataclass(frozen=True)
class _Readable:
    next_chunk: Remote

    def read(self) -> bytes:
        return self.next_chunk().result() or b""


class _Process:
    def __init__(self, service: Remote, spec: Json) -> None:
        self._handle, done, stdin, stdout, stderr, *collected = operate("spawn", service, spec)
        self.done: Future[Outcome] = done.then(lambda end: Outcome(end.get("exitCode"), end.get("signal")))
        self.stdin = _Writable(stdin) if stdin else None
        self.stdout = _Readable(stdout) if stdout else None
        self.stderr = _Readable(stderr) if stderr else None
        self.collected_stdout, self.collected_stderr = (_Collected(one) if one else None for one in collected)

    @property
    def pid(self) -> int | None:
        return cast(int | None, self._handle["pid"])

    def terminate(self) -> None:
        invoke(self._handle, "terminate")

    def wait_for_exit(self, signal: AbortSignal | None = None) -> Future[bool]:
        return cast(Future[bool], invoke(self._handle, "waitForExit", signal))


class RealSubprocess:
    def __init__(
        self, service: Remote, on_spawn: Callable[[ProcessHandle], object], marks: Mapping[str, str]
    ) -> None:
        self._service = service
        self._on_spawn = on_spawn
        self._marks = marks

    def spawn(self, spec: SpawnSpec) -> ProcessHandle:
        stdio = {"stdin": _mode(spec.stdin), "stdout": _mode(spec.stdout), "stderr": _mode(spec.stderr)}
        env = {name: UNDEFINED if value is None else value for name, value in spec.env.items()}
        process = _Process(
            self._service,
            present(
                argv=list(spec.argv),
                cwd=spec.cwd,
                graceMs=spec.grace_ms,
                stdio=stdio,
                env={**env, **self._marks},
                signal=spec.signal,
            ),
        )
        self._on_spawn(process)
        return process

    def resolve_executable(self, command: str, env: Mapping[str, str] | None = None) -> Future[str]:
        return cast(Future[str], invoke(self._service, "resolveExecutable", command, env))


def _mode(mode: str | StdinData | Collect) -> Json:
    if isinstance(mode, StdinData):
        return {"data": mode.text}
    if isinstance(mode, Collect):
        spill = None if mode.spill_max_bytes is None else {"maxBytes": mode.spill_max_bytes}
        return present(maxBytes=mode.max_bytes, spill=spill)
    return mode
