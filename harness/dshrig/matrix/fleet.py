"""Run jobs on pytest-xdist, which does the scheduling, and outlive the loss of a worker."""

import io
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

import execnet
import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.matrix.connection import Transport, why_lost
from dshrig.matrix.job import Job, Orders, Outcome, decode, encode
from dshrig.process.interrupts import raise_if_interrupted
from dshrig.storage.identity import code_digest

LOCAL = "popen"
MAX_WORKERS = 256
# Signs of life wait behind a message, so none may take long on a slow line.
_PIECE_BYTES = 2**18


def pytest_environment() -> dict[str, str]:
    """With it, nothing of the user's pytest setup applies."""
    settings = shlex.join(["-c", str(Path(__file__).with_name("workers.ini"))])
    return {
        "PYTEST_ADDOPTS": settings,
        "PYTEST_PLUGINS": Transport.__module__,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


def _greet(channel: "execnet.Channel") -> None:
    """Runs on the worker, before pytest does. execnet sends its source alone, so it imports for itself."""
    from os import environ

    from dshrig.matrix import fleet
    from dshrig.storage import identity

    environ.update(fleet.pytest_environment())
    channel.send(identity.code_digest())


def worker_specs(workers: int, gateways: Sequence[str]) -> list[str]:
    specs = [LOCAL] * min(workers, MAX_WORKERS + 1)
    for gateway in gateways:
        repeated = re.fullmatch(r"(\d{1,9})\*(.*)", gateway.strip())
        count, spec = (int(repeated[1]), repeated[2]) if repeated else (1, gateway.strip())
        _check_spec(spec)
        specs += [spec] * min(count, MAX_WORKERS + 1)
    if not 0 < len(specs) <= MAX_WORKERS:
        raise InputError(f"--workers and --tx must come to between 1 and {MAX_WORKERS} workers.")
    sockets = [address for spec in specs if (address := execnet.XSpec(spec).socket)]
    if len(set(sockets)) < len(sockets):
        raise InputError("A socket server serves one worker at a time. Start one for each, on its own port.")
    return specs


def _check_spec(spec: str) -> None:
    remedy = "Write ssh=HOST//python=PATH, socket=HOST:PORT or popen."
    try:
        parsed = execnet.XSpec(spec)
    except (ValueError, IndexError, AttributeError) as error:
        raise InputError(f"--tx {spec!r} is no gateway. {remedy}") from error
    if not (parsed.popen or isinstance(parsed.ssh or parsed.vagrant_ssh or parsed.socket, str)):
        raise InputError(f"--tx {spec!r} is no gateway. {remedy}")


class Fleet:
    def __init__(self, specs: Sequence[str], tarballs: Mapping[str, Path]) -> None:
        self.specs = list(specs)
        self.notes: list[str] = []
        self.tarballs = tarballs
        self._has_crashed: set[Job] = set()

    def run(self, orders: Orders, finish: Callable[[Job, Outcome], None]) -> None:
        """Call `finish` for each job as it ends. Some may be left for another call, but not for ever."""
        if not self.specs:
            for job in orders.jobs:
                finish(job, Outcome(problem="No worker was left to run it. Run the command again."))
            return
        specs = self.specs[: len(orders.jobs)]
        session = _Session(specs, orders, self.tarballs, finish)
        session.run()
        for job in session.crashed:
            if job in self._has_crashed:
                finish(job, Outcome(problem="Its worker died, twice. Check that machine's memory and disk."))
            self._has_crashed.add(job)
        for index, cause in session.lost.items():
            # A local worker that died over a job is replaced. One that cannot even start is not.
            if specs[index] != LOCAL or not session.crashed:
                self.specs.remove(specs[index])
                self.notes.append(
                    f"The worker {specs[index]} was lost, and the run went on without it: {cause}"
                )
        if not (session.finished or session.crashed or session.lost):
            for job in orders.jobs:
                finish(job, Outcome(problem=f"The workers did not run it: {session.error}"))


class _Session:
    """One pytest session, and the controller's plugin in it."""

    def __init__(
        self,
        specs: Sequence[str],
        orders: Orders,
        tarballs: Mapping[str, Path],
        finish: Callable[[Job, Outcome], None],
    ) -> None:
        self._specs, self._orders, self._tarballs, self._finish = specs, orders, tarballs, finish
        self._gateways: list[execnet.Gateway] = []
        self._group: execnet.Group | None = None
        self._transport = Transport()
        self._failure: BaseException | None = None
        self.finished = 0
        self.crashed: list[Job] = []
        # By position, why a worker is gone.
        self.lost: dict[int, str] = {}
        self.error = "pytest did not start."

    def run(self) -> None:
        with (
            mock.patch.dict(os.environ, pytest_environment()),
            redirect_stdout(io.StringIO()),
        ):
            try:
                pytest.main([f"--tx={spec}" for spec in self._specs], plugins=[self])
            finally:
                # Where one gateway fails to open, xdist leaves the others open.
                if self._group is not None:
                    self._group.terminate(timeout=1)
        raise_if_interrupted()
        if self._failure:
            raise self._failure
        if len(self._gateways) < len(self._specs):
            self.lost = {len(self._gateways): self.error}

    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        scheduler: Any = config.pluginmanager.get_plugin("dsession")
        self._group = scheduler.nodemanager.group
        scheduler.nodemanager.group.set_execmodel(self._transport)

    def pytest_xdist_newgateway(self, gateway: execnet.Gateway) -> None:
        # Gateways open one after another. A local one has our code and environment, and holds up no other.
        if self._specs[len(self._gateways)] != LOCAL:
            self._transport.watch(gateway)
            greeting = gateway.remote_exec(_greet)
            if greeting.receive() != code_digest():
                raise Unavailable("It has another dshrig than this machine. Install the same on both.")
            greeting.waitclose()
        self._gateways.append(gateway)

    def pytest_configure_node(self, node: Any) -> None:
        channel = node.gateway.newchannel()
        channel.setcallback(lambda asked: channel.send(self._piece(*asked)))
        node.workerinput.update(dshrig_orders=encode(self._orders), dshrig_channel=channel)

    def _piece(self, plugin: str, offset: int) -> bytes:
        with self._tarballs[plugin].open("rb") as file:
            file.seek(offset)
            return file.read(_PIECE_BYTES)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        sent = dict(report.user_properties).get("outcome")
        problem = f"Internal error: {_last_line(report.longreprtext)}. Please report it, with the command."
        self.finished += 1
        try:
            outcome = decode(sent, Outcome) if isinstance(sent, str) else Outcome(problem=problem)
            self._finish(self._orders.jobs[int(report.nodeid)], outcome)
        except Exception as error:
            # pytest would print it and carry on to an exit code.
            self._failure = error
            raise

    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self.crashed.append(self._orders.jobs[int(crashitem)])

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error:
            self.lost[self._gateways.index(node.gateway)] = why_lost(_last_line(str(error)))

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.error = _last_line(str(excinfo.value) or excinfo.typename)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
