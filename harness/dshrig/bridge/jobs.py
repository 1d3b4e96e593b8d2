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
        started: list[JobHooks] = []

        # JavaScript functions ignore the arguments that they do not name.
        def begin(*_: object) -> Json:
            started.append(run())
            return _hooks(started[0])

        def poll(offset: int) -> Json:
            text = read_output() if (read_output := started[0].read_output) else ""
            return {"text": text, "nextOffset": offset + len(text.encode(errors="replace")), "lossy": False}

        # A host takes the output from `output` here or from the hooks' `readOutput`, and ignores the other.
        spec = present(
            kind=kind, label=label, owner=self._known_as(owner), run=begin, output=[{"read": poll}]
        )
        return cast(str, invoke(self._service, "start", spec))

    def read(self, job_id: str, caller: object | None = None) -> JobRead:
        match read := invoke(self._service, "read", job_id, self._known_as(caller)):
            case {"text": text, "snapshot": job}:
                return JobRead(text, _snapshot(job))
            case {"chunks": chunks, "lossy": lossy, "job": job}:
                text = "".join(chunk["text"] for chunk in chunks) + read.get("result", "")
                return JobRead(text, _snapshot(job), lossy)
        raise SeamError(f"jobs.read gave {read}, which this dshrig cannot read. Upgrade dshrig.")

    def kill(
        self, job_id: str, caller: object | None = None, reason: str | None = None
    ) -> Literal["requested", "already-finished"]:
        answer: Literal["requested", "already-finished"] = invoke(
            self._service, "kill", job_id, self._known_as(caller), reason
        )
        return answer

    def wait(self, job_id: str, timeout_ms: float, caller: object | None = None) -> Future[JobSnapshot]:
        waiting = invoke(self._service, "wait", job_id, timeout_ms, self._known_as(caller))
        return cast(Future[JobSnapshot], waiting.then(_snapshot))

    def _known_as(self, agent: object | None) -> object | None:
        """A service that has `readAt` knows an agent by its id."""
        return agent["id"] if isinstance(agent, Remote) and self._service["readAt"] else agent


def _hooks(hooks: JobHooks) -> Json:
    done: Future[Json] = Future()

    def settle(finished: Future[JobOutcome]) -> None:
        try:
            outcome = finished.result()
            output = None if hooks.read_output else outcome.output
            done.set_result(
                present(status=outcome.status, detail=outcome.detail, output=output, result=output)
            )
        except BaseException as error:
            done.set_exception(error)

    hooks.done.add_done_callback(settle)
    return present(cancel=lambda reason=None: hooks.cancel(reason), done=done, readOutput=hooks.read_output)


def _snapshot(job: Json) -> JobSnapshot:
    return JobSnapshot(
        id=job["id"], kind=job["kind"], label=job["label"], status=job["status"], detail=job.get("detail")
    )
