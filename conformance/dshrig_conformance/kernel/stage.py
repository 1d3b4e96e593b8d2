"""Start the adapter as seldom as possible, and share each start among the requirements."""

import itertools
import json
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import psutil

from dshrig_conformance.kernel.session import Session
from dshrig_conformance.supervisor.processes import is_alive
from dshrig_conformance.template import Template
from dshrig_conformance.waiting import within

PLACEHOLDERS = ("plugin", "config", "hints", "project")
CONFIG = {"greeting": "héllo 世界"}
HINTS = {
    "hinted_read_only": "read-only",
    "hinted_network": "network",
    "hinted_write": "write",
    "hinted_destructive": "destructive",
}
_SAMPLES = Path(__file__).with_name("samples")
_MAX_RESTARTS = 4
T = TypeVar("T")


class Shutdown(NamedTuple):
    session: Session
    has_exited: bool
    survivors: list[str]


class Stage:
    def __init__(self, template: Template, folder: Path) -> None:
        self._template = template
        self._folder = folder.resolve()
        self._numbers = itertools.count()
        self._sessions = ExitStack()
        self._outcomes: dict[str, object] = {}
        self._restarts = 0

    def probe(self) -> Session:
        """The shared session. One that a requirement left dead or stuck is replaced."""
        session = self._once("probe", self._start_probe)
        if session.has_stalled or session.has_exited:
            self._restarts += session.owes_reply or session.has_exited
            if self._restarts > _MAX_RESTARTS:
                raise AssertionError("Not tried, as the adapter has stalled or ended too often already.")
            del self._outcomes["probe"]
            session.close()
            return self.probe()
        session.reset()
        return session

    def started(self, sample: str, config: object = None) -> Session:
        """It may have refused the sample, which counts only for an adapter that serves the probe."""
        self._once("control", self.probe)
        return self._once(f"{sample} {config}", lambda: self._start(sample, config or {}))

    def serving(self, sample: str) -> Session:
        return self._served(self.started(sample))

    def finished(self, sample: str) -> Session:
        """Hangs up on the session of `serving`, which starts a new one if it is called again."""
        session = self.serving(sample)
        del self._outcomes[f"{sample} None"]
        # Not exiting is another requirement's failure.
        with suppress(AssertionError):
            session.hang_up()
        return session

    def plain(self) -> Session:
        self._once("control", self.probe)
        return self._once("plain", lambda: self._served(self._start("probe", CONFIG, is_plain=True)))

    def shutdown(self) -> Shutdown:
        """What came of closing the probe's stdin during a call."""
        return self._once("shutdown", self._shut_down)

    def needs(self, placeholder: str) -> None:
        if not self._template.has(placeholder):
            raise AssertionError(f"--command has no {{{placeholder}}}, so the adapter cannot meet this.")

    def close(self) -> None:
        self._sessions.close()

    def _once(self, key: str, work: Callable[[], T]) -> T:
        """A failure is kept too: a command that hangs is waited for once, and not by every requirement."""
        if key not in self._outcomes:
            try:
                self._outcomes[key] = work()
            except (AssertionError, OSError, LookupError, TypeError, ValueError) as error:
                self._outcomes[key] = error
        if isinstance(outcome := self._outcomes[key], Exception):
            raise outcome.with_traceback(None)
        return cast(T, outcome)

    def _start_probe(self) -> Session:
        session = self._served(self._start("probe", CONFIG, HINTS))
        session.value("config")
        return session

    def _start(self, sample: str, config: object, hints: object = None, *, is_plain: bool = False) -> Session:
        folder = self._folder / str(next(self._numbers))
        project = folder / "the project"
        project.mkdir(parents=True)
        files = {name: folder / f"{name}.json" for name in ("config", "hints")}
        files["config"].write_text(json.dumps(config), encoding="utf-8")
        files["hints"].write_text(json.dumps(hints or {}), encoding="utf-8")
        argv = self._template.fill(plugin=_SAMPLES / sample, project=project, **files)
        session = Session(argv, project, is_plain=is_plain)
        self._sessions.callback(session.close)
        session.shake_hands()
        return session

    def _served(self, session: Session) -> Session:
        if not session.is_serving:
            said = " ".join(session.refusal().split())[-600:] or "nothing"
            advice = "" if self._template.has("plugin") else " --command has no {plugin}."
            raise AssertionError(
                f"The adapter did not serve the sample. It exited with status {session.status} "
                f"and said: {said}.{advice}"
            )
        return session

    def _shut_down(self) -> Shutdown:
        self._once("control", self.probe)
        session = self.probe()
        session.attempt("log", level="info", text="before the shutdown")
        del self._outcomes["probe"]
        session.begin("wait", label="shutdown")
        session.wait_for_stderr("<<shutdown waiting>>")
        processes = set(session.processes())
        try:
            session.hang_up()
        except AssertionError:
            return Shutdown(session, False, [])
        processes |= session.marked_processes()
        within(4, lambda: not any(map(is_alive, processes)))
        return Shutdown(session, True, [_name(process) for process in processes if is_alive(process)])


def _name(process: psutil.Process) -> str:
    return str(process.as_dict(["name"])["name"])
