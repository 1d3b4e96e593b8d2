"""Start the program, confined, and stay outside to mirror its exit and to end what it leaves.

The orders arrive on the lifeline. In namespaces there are three processes: this one, its child as pid 1, and
its grandchild, which becomes the program. Under Landlock there are two, and this one is the broker.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import select
import sys
import warnings  # noqa: F401  (os.execvpe imports it, by which time Python's own folder may be out of reach)

assert sys.platform == "linux"

from dshrig.process.launcher import namespaces
from dshrig.process.launcher.libc import (
    PR_SET_CHILD_SUBREAPER,
    PR_SET_DUMPABLE,
    PR_SET_PDEATHSIG,
    call,
    drop_capabilities,
    libc,
)

FORWARDED = (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP)
# Far more than a trial may have. It only holds a fork bomb back until dshrig has counted the processes.
MORE_THREADS = 8192


class Orders:
    """As `Launch` sends them."""

    tier: str
    readable: list[bytes]
    writable: list[bytes]
    links: dict[bytes, bytes]
    port: int | None
    argv: list[bytes]
    env: dict[bytes, bytes]
    cwd: bytes


def main(lifeline: int, reports: int) -> None:
    try:
        os.set_inheritable(reports, False)
        os.set_inheritable(lifeline, False)
        orders = Orders()
        with open(lifeline, "rb", closefd=False) as file:
            vars(orders).update(marshal.load(file))
        # Held until there is a program to forward them to.
        _signal.pthread_sigmask(_signal.SIG_BLOCK, FORWARDED)
        (_in_namespaces if orders.tier == "namespaces" else _under_landlock)(orders, lifeline, reports)
    except Exception as failure:
        os.write(reports, f"failed {failure}".encode(errors="replace"))
        os._exit(1)


def _in_namespaces(orders: Orders, lifeline: int, reports: int) -> None:
    namespaces.enter()
    if orders.port:
        listener = _socket.socket()
        listener.bind(("127.0.0.1", orders.port))
        listener.listen()
        _send_descriptor(reports, b"listener", listener.fileno())
        listener.close()
    outcome, outcome_writer = os.pipe()
    # Listed now: once the child has changed the root, this process is not in its /proc.
    descriptors = _open_descriptors()
    if init := os.fork():
        _close_all_but(descriptors, lifeline, outcome)
        _forward_signals(init)
        _watching(lifeline, outcome).poll()
        _signal.pthread_sigmask(_signal.SIG_BLOCK, FORWARDED)
        os.kill(init, _signal.SIGKILL)
        os.waitpid(init, 0)
        _exit_as(int(os.read(outcome, 16) or -_signal.SIGKILL))
    call("prctl", PR_SET_PDEATHSIG, _signal.SIGKILL, 0, 0, 0)
    # Out of the supervisor's process group, which the program could otherwise stop or kill.
    os.setsid()
    os.write(reports, b"init")
    namespaces.show_only(orders.readable, orders.writable, orders.links)
    drop_capabilities()
    if program := os.fork():
        # Pid 1 cannot die of the program's signal, so it passes the status on as a number.
        _close_all_but(descriptors, outcome_writer)
        _forward_signals(program)
        while (ended := os.wait())[0] != program:
            pass
        os.write(outcome_writer, b"%d" % os.waitstatus_to_exitcode(ended[1]))
        os._exit(0)
    os.setsid()
    _become_program(orders, reports)


def _under_landlock(orders: Orders, lifeline: int, reports: int) -> None:
    import socket
    from contextlib import suppress

    from seccompy.notify import Listener

    from dshrig.process.launcher import broker, landlock

    # Whatever loses its parent becomes a child of this process, and so is never lost.
    call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ours, theirs = socket.socketpair()
    if not (program := os.fork()):
        os.setpgid(0, 0)
        drop_capabilities()
        with landlock.restrict(orders.readable, orders.writable) as requests:
            _send_descriptor(theirs.fileno(), b"requests", requests.fileno())
        # Fails where the broker may not read this process, and the tier is then of no use.
        with socket.socket() as trial_run:
            trial_run.bind(("127.0.0.1", 0))
        _become_program(orders, reports)
    theirs.close()
    received = socket.recv_fds(ours, 16, 1)[1]
    ours.close()
    if not received:
        _exit_as(1)
    requests, exited = Listener(received[0]), os.pidfd_open(program)
    _close_all_but(_open_descriptors(), lifeline, requests.fileno(), exited)
    _forward_signals(program)
    answers = broker.Broker(requests, orders.writable, orders.port)
    events = _watching(lifeline, exited, requests.fileno())
    try:
        while dict(events.poll()) == {requests.fileno(): select.POLLIN}:
            answers.answer()
    finally:
        _signal.pthread_sigmask(_signal.SIG_BLOCK, FORWARDED)
        os.kill(program, _signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
        with suppress(ChildProcessError):
            while True:
                for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
                    with suppress(OSError, StopIteration):
                        if broker.parent_of(pid) == os.getpid():
                            os.kill(pid, _signal.SIGKILL)
                os.wait()
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    _exit_as(code)


def _become_program(orders: Orders, reports: int) -> None:
    os.chdir(orders.cwd)
    # The limit counts the user's other threads too, and no more of them exist than the machine has.
    with open("/proc/loadavg", "rb") as file:
        most = int(file.read().split()[3].partition(b"/")[2]) + MORE_THREADS
    if not 0 <= resource.getrlimit(resource.RLIMIT_NPROC)[0] <= most:
        resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
    for number in (_signal.SIGINT, _signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    os.write(reports, b"program")
    try:
        os.execvpe(orders.argv[0], orders.argv, orders.env)
    except OSError as error:
        os.write(reports, b"errno %d" % (error.errno or 0))
        os._exit(127)


def _send_descriptor(channel: int, label: bytes, descriptor: int) -> None:
    sender = _socket.socket(fileno=os.dup(channel))
    sender.sendmsg([label], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor.to_bytes(4, sys.byteorder))])
    sender.close()


def _open_descriptors() -> list[int]:
    return [int(name) for name in os.listdir("/proc/self/fd")]


def _close_all_but(descriptors: list[int], *kept: int) -> None:
    """A copy of the program's pipes held here would keep their other end from seeing them close."""
    for fd in descriptors:
        if fd not in kept:
            os.closerange(fd, fd + 1)


def _watching(*descriptors: int) -> "select.poll":
    events = select.poll()
    for descriptor in descriptors:
        events.register(descriptor, select.POLLIN)
    return events


def _forward_signals(pid: int) -> None:
    def forward(number: int, _: object) -> None:
        try:  # noqa: SIM105
            os.kill(pid, number)
        except ProcessLookupError:
            pass

    for number in FORWARDED:
        _signal.signal(number, forward)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, FORWARDED)


def _exit_as(code: int) -> None:
    if code < 0:
        call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
        libc.signal(-code, None)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [-code])
        os.kill(os.getpid(), -code)
    os._exit(code)
