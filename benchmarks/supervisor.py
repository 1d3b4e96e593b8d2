"""The supervisor beside a minimal Node relay, both around `cat`.

Run `python -m benchmarks.supervisor` on an otherwise idle Linux machine.
"""

import socket
import statistics
import subprocess
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from benchmarks.measure import medians, show
from dshrig.tools import toolchain

MEGABYTE = 1 << 20
REQUEST = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
IDLE_SECONDS = 3


@contextmanager
def connected(argv: list[str]) -> Iterator[tuple[socket.socket, psutil.Process]]:
    """Over a socket, as Node connects its children. Yields once a first request has come back."""
    ours, theirs = socket.socketpair()
    with ours, subprocess.Popen([*argv, "cat"], stdin=theirs.fileno(), stdout=theirs.fileno()) as relay:
        theirs.close()
        try:
            exchange(ours)
            yield ours, psutil.Process(relay.pid)
        finally:
            ours.shutdown(socket.SHUT_WR)


def exchange(line: socket.socket) -> float:
    started = time.perf_counter()
    line.sendall(REQUEST)
    if line.recv(len(REQUEST), socket.MSG_WAITALL) != REQUEST:
        raise RuntimeError("the relay did not echo the request")
    return time.perf_counter() - started


def pump(line: socket.socket, megabytes: int) -> float:
    def send() -> None:
        block = bytes(MEGABYTE)
        for _ in range(megabytes):
            line.sendall(block)

    started = time.perf_counter()
    threading.Thread(target=send, daemon=True).start()
    buffer = bytearray(MEGABYTE)
    for _ in range(megabytes):
        if line.recv_into(buffer, MEGABYTE, socket.MSG_WAITALL) != MEGABYTE:
            raise RuntimeError("the relay lost bytes")
    return time.perf_counter() - started


def start_up(argv: list[str]) -> float:
    started = time.perf_counter()
    with connected(argv):
        return time.perf_counter() - started


def round_trip(argv: list[str]) -> float:
    with connected(argv) as (line, _):
        return statistics.median(exchange(line) for _ in range(3000))


def transfer(argv: list[str]) -> float:
    with connected(argv) as (line, _):
        return pump(line, 256)


def wake_ups(process: psutil.Process) -> int:
    return sum(sum(psutil.Process(thread.id).num_ctx_switches()) for thread in process.threads())


def main() -> None:
    with tempfile.TemporaryDirectory() as state:
        supervisor = [
            str(Path(sysconfig.get_path("scripts"), "dshrig-supervise")),
            "--state-dir",
            state,
            "--",
        ]
        node = [str(toolchain.node()), str(Path(__file__).with_name("supervisor_relay.mjs"))]

        def ratio(what: str, measure: Callable[[list[str]], float], rounds: int) -> float:
            seconds = medians({"ours": partial(measure, supervisor), "node": partial(measure, node)}, rounds)
            print(f"{what}: supervisor {seconds['ours'] * 1e3:.3f} ms, Node {seconds['node'] * 1e3:.3f} ms")
            return seconds["ours"] / seconds["node"]

        show("start-up / Node's", ratio("launch to first reply", start_up, 15), "x", at_most=2)
        show("round trip / Node's", ratio("round trip", round_trip, 5), "x", at_most=1)
        show("throughput / Node's", 1 / ratio("256 MB there and back", transfer, 3), "x", at_least=1)
        with connected(supervisor) as (line, process):
            pump(line, 64)
            early = process.memory_info().rss
            pump(line, 1024)
            late = process.memory_info().rss
            show("memory after 1 GB", late / MEGABYTE, " MB", at_most=30)
            show("memory after 1 GB / after 64 MB", late / early, "x", at_most=1.1)
            # Lets the threads go back to their system calls.
            time.sleep(0.2)
            before = wake_ups(process)
            time.sleep(IDLE_SECONDS)
            woken = wake_ups(process) - before
            print(
                f"wake-ups in {IDLE_SECONDS} idle seconds: {woken} (target: 0{'; MISSED' if woken else ''})"
            )


if __name__ == "__main__":
    main()
