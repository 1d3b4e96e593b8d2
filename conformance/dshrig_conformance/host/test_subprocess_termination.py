"""How a tree ends: the ladder, aborts, waiting, and disposal."""

import sys
import time

from dshrig.seams.basics import AbortSignal
from dshrig.seams.provider import Provider
from dshrig.seams.subprocess import Outcome
from dshrig_conformance.host.subprocess_stage import (
    DEADLINE_SECONDS,
    SERVICE,
    SHORT_GRACE_MS,
    SPAWN,
    Stage,
    eventually,
    is_running,
    outcome,
    posix_only,
)
from dshrig_conformance.requirement import Observed, requirement

# Node's timers run on a cached clock, and may fire a little early.
GRACE_AT_LEAST = SHORT_GRACE_MS / 1000 * 0.9
STUBBORN = "on_term(); stay('stubborn')"


@posix_only
@requirement("subprocess.own-session", source=SPAWN)
def test_the_child_leads_a_session(stage: Stage) -> None:
    """The child leads a new session and process group."""
    stage.spawn("say('leads', os.getpid() == os.getpgrp() == os.getsid(0))")
    assert stage.hear("leads") == "True"


@posix_only
@requirement("subprocess.signal-outcome", source=SPAWN)
def test_death_by_signal_is_an_outcome(stage: Stage, observed: Observed) -> None:
    """Death by a signal resolves `done` with the signal's name and no exit code."""
    ended = outcome(stage.spawn("import signal; os.kill(os.getpid(), signal.SIGUSR2); hear('never')"))
    observed(outcome=ended)
    assert ended == Outcome(None, "SIGUSR2")


@posix_only
@requirement("subprocess.term-first", source=SPAWN)
def test_terminate_asks_first(stage: Stage) -> None:
    """`terminate` sends SIGTERM at once, and a child that obeys chooses its exit code."""
    handle = stage.spawn("on_term(lambda: os._exit(7)); stay('child')")
    stage.hear("child")
    handle.terminate()
    assert outcome(handle) == Outcome(7, None)


@posix_only
@requirement("subprocess.kill-after-grace", source=SPAWN)
def test_sigkill_follows_the_grace(stage: Stage, observed: Observed) -> None:
    """A child that ignores SIGTERM gets SIGKILL, no sooner than `graceMs` later."""
    handle = stage.spawn(STUBBORN, grace_ms=SHORT_GRACE_MS)
    stage.hear("stubborn")
    started = time.monotonic()
    handle.terminate()
    ended = outcome(handle)
    assert time.monotonic() - started >= GRACE_AT_LEAST
    observed(outcome=ended)
    assert ended == Outcome(None, "SIGKILL")


@posix_only
@requirement("subprocess.terminate-once", source=SPAWN)
def test_terminating_again_does_nothing(stage: Stage) -> None:
    """A second `terminate` sends no signal."""
    program = (
        "terms = []; on_term(lambda: (terms.append(1), say('term'))); stay('child'); sys.exit(len(terms))"
    )
    handle = stage.spawn(program)
    stage.hear("child")
    handle.terminate()
    stage.hear("term")
    handle.terminate()
    stage.dismiss("child")
    assert outcome(handle) == Outcome(1, None)


@posix_only
@requirement("subprocess.terminate-keeps-stdin", source=SPAWN)
def test_terminate_leaves_stdin_open(stage: Stage) -> None:
    """`terminate` does not close the child's input."""
    handle = stage.spawn("on_term(); say('ready'); say('read', sys.stdin.read(4))", stdin="pipe")
    stage.hear("ready")
    handle.terminate()
    assert handle.stdin is not None
    handle.stdin.write(b"open")
    handle.stdin.close()
    assert stage.hear("read") == "open"


@requirement("subprocess.terminate-tree", source=SPAWN)
def test_terminate_reaches_descendants(stage: Stage) -> None:
    """`terminate` ends the child's descendants too."""
    handle = stage.spawn(stage.descendant("stay('heir')") + "stay('root')")
    pids = stage.pid("root"), stage.pid("heir")
    handle.terminate()
    eventually(lambda: not any(map(is_running, pids)), "the whole tree has ended")
    assert outcome(handle) != Outcome(0, None)


@requirement("subprocess.terminate-at-once", source=SPAWN)
def test_terminate_right_after_spawn(stage: Stage) -> None:
    """A child that is terminated right after `spawn` still has an outcome."""
    handle = stage.spawn("stay('child')")
    handle.terminate()
    assert outcome(handle) == (Outcome(1, None) if sys.platform == "win32" else Outcome(None, "SIGTERM"))


@posix_only
@requirement("subprocess.kill-outlives-leader", source=SPAWN)
def test_sigkill_reaches_a_group_without_its_leader(stage: Stage) -> None:
    """SIGKILL reaches a descendant that ignores SIGTERM, even though the child has obeyed."""
    handle = stage.spawn(stage.descendant(STUBBORN) + "stay('root')", grace_ms=SHORT_GRACE_MS)
    stubborn = stage.pid("stubborn")
    handle.terminate()
    assert outcome(handle) == Outcome(None, "SIGTERM")
    eventually(lambda: not is_running(stubborn), "the descendant is killed")


@posix_only
@requirement("subprocess.other-group-escapes", source=SPAWN)
def test_a_descendant_in_another_group_escapes(stage: Stage) -> None:
    """A descendant that leaves the process group is neither signalled nor waited for."""
    handle = stage.spawn(stage.descendant("os.setsid(); stay('daemon')") + "stay('root')", grace_ms=20)
    stage.hear("daemon")
    handle.terminate()
    assert handle.wait_for_exit().result(DEADLINE_SECONDS)
    assert stage.answers("daemon")


@requirement("subprocess.abort-terminates", source=SPAWN)
def test_an_abort_terminates(stage: Stage) -> None:
    """Aborting the spec's signal terminates the child, and `done` still resolves."""
    signal = AbortSignal()
    handle = stage.spawn("stay('child')", signal=signal)
    stage.hear("child")
    signal.abort()
    assert outcome(handle) == (Outcome(1, None) if sys.platform == "win32" else Outcome(None, "SIGTERM"))


@posix_only
@requirement("subprocess.abort-after-done", source=SPAWN)
def test_an_abort_after_done_is_not_heard(stage: Stage) -> None:
    """After `done`, the spec's signal no longer reaches descendants."""
    signal = AbortSignal()
    outcome(stage.spawn(stage.descendant("stay('heir')") + "hear('heir')", signal=signal, grace_ms=20))
    signal.abort()
    assert stage.answers("heir")


@posix_only
@requirement("subprocess.wait-for-tree", source=SPAWN)
def test_waiting_covers_the_whole_tree(stage: Stage) -> None:
    """`waitForExit` gives true only when the last descendant has ended."""
    handle = stage.spawn(stage.descendant("stay('heir')"), grace_ms=20)
    outcome(handle)
    gone = handle.wait_for_exit()
    assert stage.answers("heir")
    assert not gone.done()
    stage.dismiss("heir")
    assert gone.result(DEADLINE_SECONDS) is True


@requirement("subprocess.wait-aborted", source=SPAWN)
def test_an_aborted_wait_kills_nothing(stage: Stage) -> None:
    """`waitForExit` gives false when its signal fires first, and leaves the child running."""
    handle, signal = stage.spawn("stay('child')"), AbortSignal()
    stage.hear("child")
    gone = handle.wait_for_exit(signal)
    signal.abort()
    assert gone.result(DEADLINE_SECONDS) is False
    assert handle.wait_for_exit(signal).result(DEADLINE_SECONDS) is False
    assert stage.answers("child")


@requirement("subprocess.wait-after-exit", source=SPAWN)
def test_a_tree_that_is_gone_stays_gone(stage: Stage) -> None:
    """Once the tree is gone, `terminate` is harmless and `waitForExit` is true even for a fired signal."""
    handle, signal = stage.spawn(), AbortSignal()
    assert handle.wait_for_exit().result(DEADLINE_SECONDS) is True
    signal.abort()
    handle.terminate()
    assert handle.wait_for_exit(signal).result(DEADLINE_SECONDS) is True
    assert outcome(handle) == Outcome(0, None)


@requirement("subprocess.dispose", source=SERVICE)
def test_disposal_ends_children(dsh_provider: Provider, stage: Stage) -> None:
    """Disposing the service terminates its children, and returns only when they are gone."""
    with dsh_provider.bare_scope() as scope:
        Stage(scope.ctx.subprocess, stage.folder).spawn(STUBBORN, grace_ms=SHORT_GRACE_MS)
        stubborn = stage.pid("stubborn")
    assert not is_running(stubborn)


@posix_only
@requirement("subprocess.dispose-survivors", source=SERVICE)
def test_disposal_ends_descendants_of_finished_children(dsh_provider: Provider, stage: Stage) -> None:
    """The service owns a descendant that outlives `done`, and ends it on disposal."""
    with dsh_provider.bare_scope() as scope:
        outcome(Stage(scope.ctx.subprocess, stage.folder).spawn(stage.descendant(STUBBORN), grace_ms=20))
        stubborn = stage.pid("stubborn")
    assert not is_running(stubborn)
