"""One test's kernel, supervisors and bystanders."""

import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig_conformance.supervisor.client import Client
from dshrig_conformance.supervisor.commands import Commands
from dshrig_conformance.supervisor.processes import Census, kill, with_descendants
from dshrig_conformance.template import Template
from dshrig_conformance.waiting import PATIENCE, within
from dshrig_fakes.kernel import ARGUMENTS
from dshrig_fakes.kernel.launch import install_kernel, kernel_events

SOURCE = "docs/conformance.md"
SERVER = "WolframLanguage"
STUBBORN = ("ignores-eof", "ignores-sigterm")
SHORT_GRACE_MS, DEFAULT_GRACE_MS, LONG_GRACE_MS = 200, 1000, 1500


class Rig:
    """Call `install` first, and `close` whatever happens."""

    executable: Path

    def __init__(self, commands: Commands, folder: Path) -> None:
        self.commands = commands
        # It names the kernel, so a supervisor that kills by name reaches neither a real one nor another
        # test's. Linux keeps 15 characters of a name.
        self._census = Census(f"k{secrets.token_hex(7)}")
        self._folder = folder
        self._clients: list[Client] = []
        self._installed = 0
        self._group: subprocess.Popen[bytes] | None = None
        self.state_dir = folder / "state"
        self.state_dir.mkdir()
        self._environment = {
            **os.environ,
            "MCP_SERVER_NAME": SERVER,
            "DSH_HOME": str(folder / "dsh-home"),
            self._census.token.upper(): "1",
        }

    def install(self, *behaviours: str) -> None:
        """The kernel that is started from now on, with a new log."""
        self._installed += 1
        folder = self._folder / f"kernel {self._installed}"
        self.executable = install_kernel(folder, *behaviours, name=self._census.token)

    def events(self, kind: str) -> list[dict[str, Any]]:
        logged = kernel_events(self.executable.parent)
        return [event for event in logged if (event["role"], event["event"]) == ("kernel", kind)]

    def logs(self, kind: str) -> bool:
        return within(PATIENCE, lambda: self.events(kind))

    def spawn(self, grace_ms: int = SHORT_GRACE_MS, **popen: Any) -> Client:
        """Start a supervisor, and wait for nothing."""
        return self._run(self.commands.supervise, grace_ms, [str(self.executable), *ARGUMENTS], **popen)

    def supervise(self, grace_ms: int = SHORT_GRACE_MS) -> Client:
        """Return once the kernel has answered, by when it has started all its descendants."""
        return self._connected(self.spawn(grace_ms))

    def bystander(self) -> Client:
        """The same executable with the same arguments, which no supervisor started."""
        return self._connected(self._start([str(self.executable), *ARGUMENTS], start_new_session=True))

    def find_tree(self, client: Client) -> None:
        """Give a client the kernel's processes that no other has."""
        taken = {process for other in self._clients for process in other.tree}
        found = self._census.kernel_processes(self.executable)
        client.tree |= {process: role for process, role in found.items() if process not in taken}

    def reclaim(self, seconds: float = PATIENCE) -> Client:
        assert self.commands.reclaim
        sweep = self._run(self.commands.reclaim, DEFAULT_GRACE_MS, [], stdin=subprocess.DEVNULL)
        if not within(seconds, lambda: sweep.process.poll() is not None):
            pytest.fail(f"The reclaim command was still running after {seconds} s.")
        return sweep

    def kill_supervisor(self, client: Client) -> None:
        """With every process of its own, so that no watchdog does what is left to reclaim."""
        kill(with_descendants([client.identity]) - client.tree.keys())
        client.close_stdin()

    def group_is_unharmed(self) -> bool:
        member = self._group
        assert member
        return not within(0.5, lambda: member.poll() is not None)

    def needs(self, placeholder: str) -> None:
        if not self.commands.supervise.has(placeholder):
            pytest.skip(f"--command has no {{{placeholder}}}.")

    def close(self) -> None:
        known = [process for client in self._clients for process in (client.identity, *client.tree)]
        kill(with_descendants(known))
        self._census.end_all()
        for client in self._clients:
            client.release()
        if self._group:
            with self._group:
                self._group.kill()

    def _connected(self, client: Client) -> Client:
        if not client.answers():
            pytest.fail(f"The kernel's answer to a ping did not arrive. Stderr: {client.stderr[-300:]!r}")
        self.find_tree(client)
        if "kernel" not in client.tree.values():
            raise Unavailable(
                "The kernel answers, but its process cannot be seen from here. "
                "Run dshrig where the supervisor runs, as the same user."
            )
        return client

    def _run(self, template: Template, grace_ms: int, child: Sequence[str], **popen: Any) -> Client:
        argv = [*template.fill(grace_ms=grace_ms, state_dir=self.state_dir), *child]
        try:
            return self._start(argv, **self._own_group(), **popen)
        except OSError as error:
            raise InputError(
                f"{template.option} does not start: {error}. Put a script's interpreter before it."
            ) from None

    def _start(self, argv: Sequence[str], **popen: Any) -> Client:
        stderr = self._folder / f"stderr-{len(self._clients)}"
        self._clients.append(Client(argv, stderr, env=self._environment, **popen))
        return self._clients[-1]

    def _own_group(self) -> dict[str, int]:
        """As under a real client, a supervisor joins a group that it does not lead. It must not be ours."""
        if sys.platform == "win32":
            return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        if not self._group:
            self._group = subprocess.Popen(
                ["/bin/sh", "-c", "read _"], stdin=subprocess.PIPE, process_group=0
            )
        return {"process_group": self._group.pid}


def stop_ignoring_signals() -> None:
    """Under `nohup` or `&` a supervisor would inherit an ignored signal. A handled one is reset by exec."""
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGHUP", "SIGTERM") and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
