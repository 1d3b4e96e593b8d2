"""Each faulty shim fails the requirement meant for it, and passes its nearest neighbour."""

import inspect
import os
import sys
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from tests.lines import OLDEST

from dshrig.seams.basics import SeamError, in_background
from dshrig.seams.subprocess import Collect
from dshrig_conformance.host import (
    subprocess_stage,
    test_subprocess_output,
    test_subprocess_resolve,
    test_subprocess_spawn,
    test_subprocess_streams,
    test_subprocess_termination,
)
from dshrig_fakes.host.provider import StandInProvider
from dshrig_fakes.subprocess_shim.environment import overlaid, scrubbed
from dshrig_fakes.subprocess_shim.service import SubprocessShim

MODULES = (
    test_subprocess_output,
    test_subprocess_resolve,
    test_subprocess_spawn,
    test_subprocess_streams,
    test_subprocess_termination,
)
REQUIREMENTS = {
    mark.kwargs["id"].removeprefix("subprocess."): function
    for module in MODULES
    for function in vars(module).values()
    if inspect.isfunction(function)
    for mark in getattr(function, "pytestmark", ())
    if mark.name == "requirement"
}


class WindowOneTooWide(SubprocessShim):
    def spawn(self, spec):
        return super().spawn(replace(spec, stdout=replace(spec.stdout, max_bytes=spec.stdout.max_bytes + 1)))


class SpillsWithoutEnd(SubprocessShim):
    def spawn(self, spec):
        cap = spec.stdout.spill_max_bytes and 2**40
        return super().spawn(replace(spec, stdout=Collect(spec.stdout.max_bytes, cap)))


class FaultyRead(SubprocessShim):
    def spawn(self, spec):
        handle = super().spawn(spec)
        read_from = handle.collected_stdout.read_from
        handle.collected_stdout.read_from = lambda offset: self.spoil(read_from(offset))
        return handle


class DropsCutCharacters(FaultyRead):
    def spoil(self, read):
        return replace(read, text=read.text.replace("\ufffd", ""))


class CountsOffsetsInTheWindow(FaultyRead):
    def spoil(self, read):
        return replace(read, next_offset=len(read.text))


class SharesSpillFiles(FaultyRead):
    def spoil(self, read):
        Path(read.spill_path).chmod(0o644)
        return read


class FaultyTerminate(SubprocessShim):
    def spawn(self, spec):
        handle = super().spawn(spec)
        handle.terminate = lambda: self.terminate(handle)
        return handle


class KillsAtOnce(FaultyTerminate):
    def terminate(self, handle):
        handle.tree.kill()


class NeverEscalates(FaultyTerminate):
    def terminate(self, handle):
        if handle.tree.is_alive():
            handle.tree.send(force=False)


class SignalsTheChildAlone(FaultyTerminate):
    def terminate(self, handle):
        handle.tree.root.terminate()


class WaitsForTheChildAlone(SubprocessShim):
    def spawn(self, spec):
        handle = super().spawn(spec)
        handle.wait_for_exit = lambda signal=None: self.when_done(handle)
        return handle

    def when_done(self, handle):
        answer = in_background(lambda: bool(handle.done.result()))
        wait([answer] if handle.done.done() else [])
        return answer


class DoesNotDrain(SubprocessShim):
    def spawn(self, spec):
        return super().spawn(replace(spec, grace_ms=0.001))


class DrainsWithoutEnd(SubprocessShim):
    def spawn(self, spec):
        return super().spawn(replace(spec, grace_ms=2**31 - 1))


class IgnoresAborts(SubprocessShim):
    def spawn(self, spec):
        return super().spawn(replace(spec, signal=None))


class ScrubsOnlyCapitals(SubprocessShim):
    def _child_environment(self, extra):
        lower = {name: value for name, value in self._environment.items() if not name.isupper()}
        return overlaid(scrubbed(self._environment) | lower, extra)


class ScrubsExplicitEntries(SubprocessShim):
    def _child_environment(self, extra):
        return scrubbed(overlaid(self._environment, extra))


class ThrowsForMissingPrograms(SubprocessShim):
    def spawn(self, spec):
        handle = super().spawn(spec)
        if handle.tree is None:
            handle.done.result()
        return handle


class DisposesNothing(SubprocessShim):
    def dispose(self):
        pass


class SearchesBackwards(SubprocessShim):
    def resolve_executable(self, command, env=None):
        folders = reversed(env["PATH"].split(os.pathsep))
        return super().resolve_executable(command, {"PATH": os.pathsep.join(folders)})


class RecordingStage(subprocess_stage.Stage):
    def spawn(self, *args, **changes):
        self.handle = super().spawn(*args, **changes)
        return self.handle


class NeverHappens(Exception):
    pass


# Some faults are that a thing never happens, and a timeout cannot tell those from a busy machine.
# By requirement, the state from which its first wait cannot end: a process that was sent a deadly signal
# does not answer.
DEAD_ENDS = {
    "kill-after-grace": lambda stage: not stage.handle.tree._escalation and stage.answers("stubborn"),
    "terminate-tree": lambda stage: stage.answers("heir"),
    "abort-terminates": lambda stage: stage.answers("child"),
    "drain-bounded": lambda stage: (
        stage.handle._grace_seconds > subprocess_stage.DEADLINE_SECONDS and stage.answers("heir")
    ),
}


def unless_dead_end(waiting, name, stage):
    def checked(*args):
        if name in DEAD_ENDS and DEAD_ENDS[name](stage):
            raise NeverHappens
        return waiting(*args)

    return checked


def fails(name, shim, folder):
    """A wait that runs out is an error of the test, and no proof of a fault."""
    try:
        run(name, shim, folder)
    except (AssertionError, SeamError, NeverHappens) as failure:
        if "gave up waiting" in str(failure):
            raise
        return True
    return False


def run(name, shim, folder):
    function = REQUIREMENTS[name]
    # A requirement says what holds on the oldest line.
    provider = StandInProvider(partial(shim, release=OLDEST))
    folder.mkdir()
    with provider.scope() as scope, pytest.MonkeyPatch.context() as patch:
        stage = RecordingStage(scope.ctx.subprocess, folder)
        for waiting in (subprocess_stage.outcome, subprocess_stage.eventually):
            patch.setitem(function.__globals__, waiting.__name__, unless_dead_end(waiting, name, stage))
        fixtures = {
            "stage": stage,
            "dsh_provider": provider,
            "tmp_path": folder,
            "observed": lambda **_: None,
        }
        try:
            function(*(fixtures[parameter] for parameter in inspect.signature(function).parameters))
        finally:
            stage.close()


FAULTS = [
    (WindowOneTooWide, "tail-window", "window-full"),
    (SpillsWithoutEnd, "spill-cap", "spill-whole-stream"),
    (DropsCutCharacters, "cut-character", "tail-window"),
    (CountsOffsetsInTheWindow, "read-offsets", "window-full"),
    (SharesSpillFiles, "spill-private", "spill-name"),
    (KillsAtOnce, "term-first", "terminate-tree"),
    (KillsAtOnce, "kill-after-grace", "other-group-escapes"),
    (NeverEscalates, "kill-after-grace", "term-first"),
    (NeverEscalates, "terminate-once", "terminate-tree"),
    (SignalsTheChildAlone, "terminate-tree", "term-first"),
    (WaitsForTheChildAlone, "wait-for-tree", "wait-after-exit"),
    (DoesNotDrain, "drain-late-output", "drain-cuts-pipes"),
    (DrainsWithoutEnd, "drain-bounded", "drain-late-output"),
    (IgnoresAborts, "abort-terminates", "abort-after-done"),
    (ScrubsOnlyCapitals, "env-scrubbed", "env-overlay"),
    (ScrubsExplicitEntries, "env-overlay", "env-scrubbed"),
    (ThrowsForMissingPrograms, "missing-program", "empty-program"),
    (DisposesNothing, "dispose", "spill-outlives-service"),
    (SearchesBackwards, "resolve-path-order", "resolve-needs-execute"),
]


@pytest.mark.skipif(sys.platform == "win32", reason="several faults are in POSIX signals and modes")
@pytest.mark.parametrize(("shim", "broken", "neighbour"), FAULTS)
def test_a_fault_fails_its_requirement(shim, broken, neighbour, tmp_path):
    run(neighbour, shim, tmp_path / "neighbour")
    assert fails(broken, shim, tmp_path / "broken")


@pytest.mark.skipif(sys.platform == "win32", reason="the dead ends are those of POSIX signals")
@pytest.mark.parametrize("name", DEAD_ENDS)
def test_a_sound_shim_reaches_no_dead_end(name, tmp_path):
    run(name, SubprocessShim, tmp_path / "sound")
