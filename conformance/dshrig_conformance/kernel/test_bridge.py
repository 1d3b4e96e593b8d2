"""`ctx.clat`, `ctx.shell` and the mirrors, over the host bridge."""

import pytest

from dshrig_conformance.kernel.clat import CALL_TOOL, MESSAGES, SESSION
from dshrig_conformance.kernel.client import Message
from dshrig_conformance.kernel.session import SOURCE, Session
from dshrig_conformance.requirement import requirement
from dshrig_conformance.waiting import within

_COMMAND = "echo kernel-suite"
_MUTATIONS = {
    "sessions": ("create", "prepare", "enter", "announce", "flush", "fork"),
    "agents": ("create", "resume", "setFactory"),
}


@requirement("bridge.context", source=SOURCE)
def test_context(probe: Session) -> None:
    """`ctx.clat.context` gives what `context/get` says now, though no change was announced."""
    probe.clat.session = "unannounced"
    context = probe.value("context")
    assert (context["project"]["root"], context["run"]["sessionId"]) == (
        str(probe.clat.project),
        "unannounced",
    )


@requirement("bridge.tool", source=SOURCE)
def test_tool(probe: Session) -> None:
    """`ctx.clat.callTool` calls the host's tool and gives its output."""
    call = {"name": "search", "arguments": {"query": "owls"}}
    output = probe.value("hostTool", name=call["name"], args=call["arguments"])
    assert output == probe.clat.call_tool(call)["output"]


@requirement("bridge.refusal", source=SOURCE)
def test_refusal(probe: Session) -> None:
    """A tool that is not on the host's list, and a call that the host denies, are errors for the plugin."""
    probe.error_code("hostTool", name="kernel_no_such_tool", args={})
    probe.clat.is_denying = True
    probe.error_code("hostTool", name="search", args={"query": "owls"})


@requirement("shell.run", source=SOURCE)
def test_run(probe: Session) -> None:
    """`ctx.shell.run` has the host's `run_command` run the command, and gives its status and output."""
    result = probe.value("run", command=_COMMAND)
    assert [call["command"] for call in probe.host_calls("run_command")] == [_COMMAND]
    seen = (result["exitCode"], result["stdout"]["text"], result["stderr"]["text"])
    assert seen == (3, "the host's stdout\n", "the host's stderr\n")


@requirement("shell.options", source=SOURCE)
@pytest.mark.parametrize("option", ["env", "dshEnv", "stdin", "workdir"])
def test_options(probe: Session, option: str) -> None:
    """`env`, `dshEnv`, `stdin` and a `workdir` other than the project are refused, and nothing is run."""
    folder = probe.clat.project / "workdir"
    folder.mkdir(exist_ok=True)
    values = {"env": {"A": "1"}, "dshEnv": {"DSH_A": "1"}, "stdin": "text", "workdir": str(folder)}
    probe.error_code("run", command=_COMMAND, **{option: values[option]})
    assert probe.asked(CALL_TOOL) == []


@requirement("shell.no-start", source=SOURCE)
def test_no_start(probe: Session) -> None:
    """`ctx.shell.start` is refused, and nothing is run."""
    probe.error_code("start", command=_COMMAND)
    assert probe.asked(CALL_TOOL) == []


@requirement("mirror.current", source=SOURCE)
def test_current(probe: Session) -> None:
    """`ctx.sessions` and `ctx.agents` show the active run's session, messages and agent, and no other."""
    _expect_mirrors(probe, SESSION, {"sessions": [SESSION], "agents": [SESSION], "messages": MESSAGES})
    assert probe.value("mirrors", id="another")["messages"] is None


@requirement("mirror.limit", source=SOURCE)
def test_limit(probe: Session) -> None:
    """The most that a host sends, 64 items of nearly 256 KiB in all, is mirrored whole."""
    probe.clat.messages = [{"role": "user", "content": f"{number:04}" * 1000} for number in range(64)]
    probe.announce_run()
    whole = {"sessions": [SESSION], "agents": [SESSION], "messages": probe.clat.messages}
    _expect_mirrors(probe, SESSION, whole)


@requirement("mirror.run-ended", source=SOURCE)
def test_run_ended(probe: Session) -> None:
    """Once the run has ended, the mirrors are empty and calls to the host fail."""
    probe.clat.session = None
    probe.announce_run()
    _expect_mirrors(probe, SESSION, {"sessions": [], "agents": [], "messages": None})
    probe.error_code("run", command=_COMMAND)


@requirement("mirror.read-only", source=SOURCE)
def test_read_only(probe: Session) -> None:
    """Every method that would change a session or an agent throws `READ_ONLY_HOST_SERVICE`."""
    codes = {
        f"{service}.{method}": probe.error_code("mutate", service=service, method=method)
        for service, methods in _MUTATIONS.items()
        for method in methods
    }
    assert codes == dict.fromkeys(codes, "READ_ONLY_HOST_SERVICE")


def _expect_mirrors(session: Session, session_id: str, expected: Message) -> None:
    """A notification has no reply, so the adapter may still be taking it in."""
    within(2, lambda: session.value("mirrors", id=session_id) == expected)
    assert session.value("mirrors", id=session_id) == expected
