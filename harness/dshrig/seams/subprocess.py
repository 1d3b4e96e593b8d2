"""`ctx.subprocess`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Literal, Protocol

from dshrig.seams.basics import AbortSignal


@dataclass(frozen=True)
class Collect:
    """Keep the last `max_bytes` of a stream, and all of it in a file up to `spill_max_bytes`."""

    max_bytes: int
    spill_max_bytes: int | None = None


@dataclass(frozen=True)
class StdinData:
    text: str


@dataclass(frozen=True, kw_only=True)
class SpawnSpec:
    argv: Sequence[str]
    cwd: str
    # From SIGTERM to SIGKILL, and also how long pipes may stay open after the exit.
    grace_ms: float
    stdin: Literal["ignore", "pipe"] | StdinData
    stdout: Literal["pipe", "inherit"] | Collect
    stderr: Literal["pipe", "inherit"] | Collect
    # Laid over the host's scrubbed environment. None deletes a name.
    env: Mapping[str, str | None] = field(default_factory=dict)
    signal: AbortSignal | None = None


@dataclass(frozen=True)
class Outcome:
    exit_code: int | None
    signal: str | None


@dataclass(frozen=True)
class Read:
    text: str
    next_offset: int
    lossy: bool
    spill_path: str | None


class Collected(Protocol):
    def read_from(self, offset: int) -> Read: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...
    def close(self) -> None: ...


class Readable(Protocol):
    def read(self) -> bytes:
        """The next bytes to arrive, or none at the end of the stream."""


class ProcessHandle(Protocol):
    @property
    def pid(self) -> int | None:
        """-1 if the spawn failed. None on hosts that do not tell."""

    @property
    def stdin(self) -> Writable | None: ...
    @property
    def stdout(self) -> Readable | None: ...
    @property
    def stderr(self) -> Readable | None: ...
    @property
    def collected_stdout(self) -> Collected | None: ...
    @property
    def collected_stderr(self) -> Collected | None: ...
    @property
    def done(self) -> Future[Outcome]: ...
    def terminate(self) -> None: ...
    def wait_for_exit(self, signal: AbortSignal | None = None) -> Future[bool]:
        """True once the whole tree is gone, False if the signal fires first."""


class Subprocess(Protocol):
    def spawn(self, spec: SpawnSpec) -> ProcessHandle: ...
    def resolve_executable(self, command: str, env: Mapping[str, str] | None = None) -> Future[str]: ...
