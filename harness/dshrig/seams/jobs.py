"""`ctx.jobs`."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Literal, Protocol

from dshrig.seams.basics import Disposer


@dataclass(frozen=True)
class JobOutcome:
    status: Literal["completed", "killed", "failed"]
    detail: str | None = None
    # For a job with no `read_output`. Later hosts give it to one read, earlier ones to each.
    output: str | None = None


@dataclass(frozen=True, kw_only=True)
class JobHooks:
    cancel: Callable[[str | None], object]
    done: Future[JobOutcome]
    # Returns the text that is new since the last call. Later hosts poll it, earlier ones ask at each read.
    read_output: Callable[[], str] | None = None


@dataclass(frozen=True, kw_only=True)
class JobSnapshot:
    id: str
    kind: str
    label: str
    status: Literal["running", "stopping", "completed", "killed", "failed"]
    detail: str | None = None


@dataclass(frozen=True)
class JobRead:
    text: str
    snapshot: JobSnapshot
    # Some output before `text` was dropped unread.
    lossy: bool = False


class Jobs(Protocol):
    """`owner` and `caller` are agents, also on a host whose own service takes session ids."""

    def attach_controller(self, name: str) -> Disposer: ...
    def start(
        self, kind: str, label: str, run: Callable[[], JobHooks], *, owner: object | None = None
    ) -> str: ...
    def read(self, job_id: str, caller: object | None = None) -> JobRead: ...
    def kill(
        self, job_id: str, caller: object | None = None, reason: str | None = None
    ) -> Literal["requested", "already-finished"]: ...
    def wait(self, job_id: str, timeout_ms: float, caller: object | None = None) -> Future[JobSnapshot]: ...
