"""The host's `ctx.jobs`."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Literal, cast

from dshrig.bridge.remote import Remote, invoke
from dshrig.bridge.values import present
from dshrig.seams.basics import Disposer, Json, SeamError
from dshrig.seams.jobs import JobHooks, JobOutcome, JobRead, JobSnapshot


class RealJobs:
    def __init__(self, service: Remote) -> None:
        self._service = service

    def attach_controller(self, name: str) -> Disposer:
        return cast(Disposer, invoke(self._service, "attachController", name))

    def start(
        self, kind: str, label: str, run: Callable[[], JobHooks], *, owner: object | None = None
    ) -> str:
        # JavaScript functions ignore the arguments that they do not name.
        spec = present(kind=kind, label=label, owner=owner, run=lambda *_: _hooks(run()))
        return cast(str, invoke(self._service, "start", spec))

    def read(self, job_id: str, caller: object | None = None) -> JobRead:
        read = invoke(self._service, "read", job_id, caller)
        if not read.keys() >= {"text", "snapshot"}:
            raise SeamError(f"jobs.read gave {', '.join(read)} instead of text and snapshot")
        return JobRead(read["text"], _snapshot(read["snapshot"]))

    def kill(
        self, job_id: str, caller: object | None = None, reason: str | None = None
    ) -> Literal["requested", "already-finished"]:
        answer: Literal["requested", "already-finished"] = invoke(
            self._service, "kill", job_id, caller, reason
        )
        return answer

    def wait(self, job_id: str, timeout_ms: float, caller: object | None = None) -> Future[JobSnapshot]:
        waiting = invoke(self._service, "wait", job_id, timeout_ms, caller)
        return cast(Future[JobSnapshot], waiting.then(_snapshot))


def _hooks(hooks: JobHooks) -> Json:
    done: Future[Json] = Future()

    def settle(finished: Future[JobOutcome]) -> None:
        try:
            done.set_result(present(**vars(finished.result())))
        except BaseException as error:
            done.set_exception(error)

    hooks.done.add_done_callback(settle)
    return present(cancel=lambda reason=None: hooks.cancel(reason), done=done, readOutput=hooks.read_output)


def _snapshot(job: Json) -> JobSnapshot:
    return JobSnapshot(
        id=job["id"], kind=job["kind"], label=job["label"], status=job["status"], detail=job.get("detail")
    )
