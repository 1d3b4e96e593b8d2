"""One spawned program, as the plugin holds it."""

import contextlib
import os
import signal as signals
import subprocess
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError, wait
from typing import Literal

from dshrig.seams.basics import AbortSignal, SeamError, in_background
from dshrig.seams.subprocess import Collect, Outcome, SpawnSpec, StdinData
from dshrig_fakes.lines import Line
from dshrig_fakes.subprocess_shim.launch import LATE_ERRORS, launch, well_formed
from dshrig_fakes.subprocess_shim.streams import Channel, Outflow, PipeReader, PipeWriter
from dshrig_fakes.subprocess_shim.tree import NativeTree, Tree
from dshrig_fakes.subprocess_shim.window import TailWindow

LAST_NAMED_SIGNAL = 31


def outcome_of(status: int) -> Outcome:
    if status >= 0:
        return Outcome(status, None)
    # Node has no names for real-time signals, and reports death by one as success.
    return Outcome(None, signals.Signals(-status).name) if -status <= LAST_NAMED_SIGNAL else Outcome(0, None)


class Output:
    def __init__(self, mode: Literal["pipe", "inherit"] | Collect, stream: str) -> None:
        self.window = TailWindow(mode, stream) if isinstance(mode, Collect) else None
        self.reader = PipeReader() if mode == "pipe" else None
        self.child_end: int | None = None
        self.flow: Outflow | None = None
        if sink := self.window or self.reader:
            channel = Channel(to_child=False)
            self.child_end = channel.child_end
            self.flow = Outflow(channel.our_end, sink.feed)


class Handle:
    def __init__(self, spec: SpawnSpec, environment: Mapping[str, str], line: Line) -> None:
        self._grace_seconds = spec.grace_ms / 1000
        self._outputs = out, err = Output(spec.stdout, "stdout"), Output(spec.stderr, "stderr")
        self.stdout, self.stderr = out.reader, err.reader
        self.collected_stdout, self.collected_stderr = out.window, err.window
        inlet = None if spec.stdin == "ignore" else Channel(to_child=True)
        self._writer = PipeWriter(inlet.our_end) if inlet else None
        self.stdin = self._writer if spec.stdin == "pipe" else None
        if self._writer and isinstance(spec.stdin, StdinData):
            self._writer.write(well_formed(spec.stdin.text).encode("utf-8"))
            self._writer.close()

        self.pid = -1 if line.tells_pid else None
        self.tree: Tree | None = None
        self.done: Future[Outcome] = Future()
        stdio = (inlet.child_end if inlet else subprocess.DEVNULL, out.child_end, err.child_end)
        try:
            root = launch(spec, environment, stdio)
        except SeamError as error:
            self._close_stdin()
            if error.code not in LATE_ERRORS:
                raise
            self.done.set_exception(error)
            return
        finally:
            for end in stdio:
                if end is not None and end != subprocess.DEVNULL:
                    os.close(end)
        self.pid = root.pid if line.tells_pid else None
        self.tree = tree = NativeTree(root, self._grace_seconds)
        stop_listening = spec.signal.on_abort(self.terminate) if spec.signal else lambda: None

        def supervise() -> Outcome:
            status = root.wait()
            self._close_stdin()
            self._drain()
            if line.hears_abort_after_done:
                tree.gone().add_done_callback(lambda _: stop_listening())
            else:
                stop_listening()
            return outcome_of(status)

        self.done = in_background(supervise)

    def _close_stdin(self) -> None:
        if self._writer:
            self._writer.close()

    def _drain(self) -> None:
        wait([output.flow.ended for output in self._outputs if output.flow], self._grace_seconds)
        for output in self._outputs:
            # A piped stream is the caller's, and stays open for as long as a descendant writes to it.
            if output.flow and output.window:
                output.flow.cut()

    def terminate(self) -> None:
        if self.tree:
            self.tree.terminate()

    def wait_for_exit(self, signal: AbortSignal | None = None) -> Future[bool]:
        answer: Future[bool] = Future()

        def settle(is_gone: bool) -> None:
            with contextlib.suppress(InvalidStateError):
                answer.set_result(is_gone)

        if not (self.tree and self.tree.is_alive()):
            settle(True)
            return answer
        if signal:
            stop_listening = signal.on_abort(lambda: settle(False))
            answer.add_done_callback(lambda _: stop_listening())
        self.tree.gone().add_done_callback(lambda _: settle(True))
        return answer
