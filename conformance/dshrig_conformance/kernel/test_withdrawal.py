"""A client that offers little, cancels a call, or hangs up."""

from dshrig_conformance.kernel.session import ELICITATION, SAMPLING, SOURCE, Session
from dshrig_conformance.kernel.stage import Stage
from dshrig_conformance.requirement import requirement

_TURNS = [["user", {"type": "text", "text": "Why?"}]]
_QUESTIONS = [{"id": "why", "question": "Why?"}]


@requirement("client.plain", source=SOURCE, tier=2)
def test_plain(stage: Stage) -> None:
    """A client that offers no sampling, elicitation or bridge is asked for none. The first two throw."""
    session = stage.plain()
    session.error_code("sample", turns=_TURNS)
    session.error_code("ask", questions=_QUESTIONS)
    session.attempt("context")
    assert {request["method"] for request in session.requests} - {"ping"} == set()


@requirement("cancel.signal", source=SOURCE)
def test_signal(probe: Session) -> None:
    """`notifications/cancelled` aborts that call's `exec.signal`, and the adapter goes on."""
    call = probe.begin("wait", label="call")
    probe.wait_for_stderr("<<call waiting>>")
    probe.notify("notifications/cancelled", {"requestId": call})
    probe.wait_for_stderr("<<call aborted>>")
    probe.value("config")


@requirement("cancel.sampling", source=SOURCE)
def test_sampling(probe: Session) -> None:
    """Cancelling a call ends its wait for sampling with an error, though the plugin passed no signal."""
    _cancel_while_asked(probe, SAMPLING, probe.begin("sample", "sampling", turns=_TURNS), "sampling")


@requirement("cancel.elicitation", source=SOURCE)
def test_elicitation(probe: Session) -> None:
    """Cancelling a call ends its wait for the user with an error, though the plugin passed no signal."""
    _cancel_while_asked(probe, ELICITATION, probe.begin("ask", "asking", questions=_QUESTIONS), "asking")


@requirement("shutdown.exits", source=SOURCE)
def test_exits(stage: Stage) -> None:
    """The adapter exits when its stdin ends, even during a call."""
    assert stage.shutdown().has_exited is True


@requirement("shutdown.signal", source=SOURCE)
def test_shutdown_signal(stage: Stage) -> None:
    """Shutdown aborts the `exec.signal` of a running call."""
    assert stage.shutdown().session.marks("shutdown") == ["waiting", "aborted"]


@requirement("shutdown.cleanups", source=SOURCE)
def test_cleanups(stage: Stage) -> None:
    """Shutdown runs every cleanup once: also `apply`'s own, a slow one, and those after one that throws."""
    ran = stage.shutdown().session.marks("cleanup")
    assert sorted(ran) == ["first", "returned", "slow", "third", "throwing"]


@requirement("shutdown.order", source=SOURCE)
def test_order(stage: Stage) -> None:
    """Shutdown undoes effects in reverse order."""
    ran = stage.shutdown().session.marks("cleanup")
    assert [name for name in ran if name in ("first", "third")] == ["third", "first"]


@requirement("shutdown.yielded", source=SOURCE)
def test_function_cleanup(stage: Stage) -> None:
    """The cleanups that a plugin yields run at shutdown, the last one first."""
    assert stage.serving("function").marks("cleanup") == []
    assert stage.finished("function").marks("cleanup") == ["second", "first"]


@requirement("shutdown.class", source=SOURCE)
def test_class_cleanup(stage: Stage) -> None:
    """The cleanup that `Service.init` yields runs at shutdown."""
    assert stage.serving("class").marks("cleanup") == []
    assert stage.finished("class").marks("cleanup") == ["init"]


@requirement("shutdown.nothing-left", source=SOURCE, tier=2)
def test_nothing_left(stage: Stage) -> None:
    """No process of the adapter's is left 4 s after its exit."""
    shutdown = stage.shutdown()
    assert (shutdown.has_exited, shutdown.survivors) == (True, [])


@requirement("stdio.stdout", source=SOURCE)
def test_stdout(stage: Stage) -> None:
    """From start to exit, and whatever the plugin logs, each line on stdout is a JSON-RPC message."""
    assert stage.shutdown().session.stray_lines == []


def _cancel_while_asked(session: Session, method: str, call: int, mark: str) -> None:
    session.handlers[method] = lambda _: None
    session.wait(f"send {method}", lambda: session.asked(method))
    session.notify("notifications/cancelled", {"requestId": call})
    session.wait(f"end the plugin's wait for {method}", lambda: session.marks(mark))
    assert session.marks(mark) == ["threw"]
