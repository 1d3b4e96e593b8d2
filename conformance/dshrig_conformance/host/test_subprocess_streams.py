"""Standard input, piped streams, and what `done` waits for."""

import time

from dshrig.seams.basics import in_background
from dshrig.seams.subprocess import Collect, Outcome, Readable, StdinData
from dshrig_conformance.host.subprocess_stage import (
    DEADLINE_SECONDS,
    SHORT_GRACE_MS,
    SPAWN,
    Stage,
    eventually,
    is_running,
    outcome,
    posix_only,
    stdout,
)
from dshrig_conformance.requirement import Observed, requirement

REPORT_STDIN = "say('stdin', sys.stdin.buffer.read().hex())"


def next_bytes(stream: Readable | None, count: int) -> bytes:
    """Fewer only if the stream ends."""
    assert stream is not None

    def read() -> bytes:
        data = b""
        while len(data) < count and (chunk := stream.read()):
            data += chunk
        return data

    return in_background(read).result(DEADLINE_SECONDS)


@requirement("subprocess.stdin-ignore", source=SPAWN)
def test_ignored_stdin_is_empty(stage: Stage) -> None:
    """With `stdin: 'ignore'`, the child reads nothing and the handle has no `stdin`."""
    assert stage.spawn(REPORT_STDIN).stdin is None
    assert stage.hear("stdin") == ""


@requirement("subprocess.stdin-data", source=SPAWN)
def test_stdin_data_is_written_and_closed(stage: Stage) -> None:
    """`stdin: {data}` is written as UTF-8 and closed, and the handle has no `stdin`."""
    assert stage.spawn(REPORT_STDIN, stdin=StdinData("一\r\n\0two")).stdin is None
    assert bytes.fromhex(stage.hear("stdin")) == "一\r\n\0two".encode()


@requirement("subprocess.stdin-unread", source=SPAWN)
def test_unread_stdin_is_no_failure(stage: Stage) -> None:
    """Data that the child never reads neither holds up `spawn` nor fails the run."""
    handle = stage.spawn("hear('spawned')", stdin=StdinData("x" * 2**19))
    stage.say("spawned")
    assert outcome(handle) == Outcome(0, None)


@requirement("subprocess.stdin-pipe", source=SPAWN)
def test_piped_stdin_stays_open_until_closed(stage: Stage) -> None:
    """With `stdin: 'pipe'`, each write reaches the child, and closing ends its input."""
    handle = stage.spawn(f"say('line', sys.stdin.buffer.readline().hex()); {REPORT_STDIN}", stdin="pipe")
    assert handle.stdin is not None
    handle.stdin.write(b"one\n")
    assert bytes.fromhex(stage.hear("line")) == b"one\n"
    handle.stdin.write(b"\xfftwo")
    handle.stdin.close()
    assert bytes.fromhex(stage.hear("stdin")) == b"\xfftwo"


@requirement("subprocess.output-pipe", source=SPAWN)
def test_piped_output_arrives_raw(stage: Stage) -> None:
    """Piped streams give raw bytes while the child runs, and end with it."""
    program = r"write(b'\xffo'); write(b'\0e', sys.stderr); hear('more'); write(b'end')"
    handle = stage.spawn(program, stdout="pipe", stderr="pipe")
    assert (next_bytes(handle.stdout, 2), next_bytes(handle.stderr, 2)) == (b"\xffo", b"\0e")
    stage.say("more")
    assert (next_bytes(handle.stdout, 99), next_bytes(handle.stderr, 99)) == (b"end", b"")


@requirement("subprocess.output-modes", source=SPAWN)
def test_the_handle_has_only_what_the_mode_gives(stage: Stage, observed: Observed) -> None:
    """A handle has a stream only in pipe mode, and a reader only in collect mode."""
    modes = {"pipe": "pipe", "inherit": "inherit", "collect": Collect(4)}
    handles = {name: stage.spawn(stderr=mode) for name, mode in modes.items()}
    has = {name: (it.stderr is not None, it.collected_stderr is not None) for name, it in handles.items()}
    observed(stream_and_reader=has)
    assert has == {"pipe": (True, False), "inherit": (False, False), "collect": (False, True)}
    assert {outcome(handle) for handle in handles.values()} == {Outcome(0, None)}


@posix_only
@requirement("subprocess.drain-late-output", source=SPAWN)
def test_done_waits_for_the_pipes(stage: Stage) -> None:
    """`done` waits for the pipes to close, so what a descendant writes after the exit is collected."""
    handle = stage.spawn(stage.descendant("stay('heir'); write(b'late')") + "say('root', os.getpid())")
    root = stage.pid("root")
    eventually(lambda: not is_running(root), "the child exits")
    assert stage.answers("heir")
    assert not handle.done.done()
    stage.dismiss("heir")
    assert outcome(handle) == Outcome(0, None)
    assert stdout(handle).read_from(0).text == "late"


@posix_only
@requirement("subprocess.drain-bounded", source=SPAWN)
def test_the_grace_bounds_the_drain(stage: Stage) -> None:
    """A descendant that holds the pipes delays `done` by `graceMs` only, and is left running."""
    handle = stage.spawn(stage.descendant("stay('heir')") + "hear('leave')", grace_ms=SHORT_GRACE_MS)
    stage.hear("heir")
    started = time.monotonic()
    stage.say("leave")
    assert outcome(handle) == Outcome(0, None)
    assert time.monotonic() - started >= SHORT_GRACE_MS / 1000 * 0.9
    assert stage.answers("heir")


@posix_only
@requirement("subprocess.drain-cuts-pipes", source=SPAWN)
def test_output_after_done_is_refused(stage: Stage) -> None:
    """After `done`, a descendant that writes to a collected stream gets a broken pipe."""
    heir = """
        hear('write')
        try:
            os.write(1, b'late')
            say('result', 'written')
        except OSError as error:
            say('result', type(error).__name__)
    """
    handle = stage.spawn(stage.descendant(heir), grace_ms=20)
    outcome(handle)
    stage.say("write")
    assert stage.hear("result") == "BrokenPipeError"
    assert stdout(handle).read_from(0).text == ""
