"""Boot a host with the bridge in it, and end it."""

import io
import json
import secrets
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from dshrig.base.progress import silent
from dshrig.bridge.greeting import accept_bridge
from dshrig.bridge.peer import ENDED, Peer
from dshrig.bridge.remote import Remote
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.process.bounds import bounds_for
from dshrig.process.tree import ProcessTree
from dshrig.seams.basics import SeamError
from dshrig.storage.scratch import scratch
from dshrig.trial.boot import cordis_entry
from dshrig.trial.confinement import Reach, confine
from dshrig.trial.control import control_of
from dshrig.trial.output import OutputReader
from dshrig.trial.setup import PLACEHOLDER_KEY, Setup, TrialHome, node_for_host, write_profile

_BRIDGE = Path(__file__).resolve().parent / "node" / "main.mjs"
_TOOLS = ("tools", "tool-registry-native", "tool-executor-native")
_SEAMS = ("system-prompt", *_TOOLS, "subprocess-local", "jobs-local", "shell-env")
# What real agents and approvals need besides, where no profile brings it.
_AGENTS = ("llm", "session", "agent", "agent-loop", "user-approval")
_BOOT_SECONDS = 120
_ACCEPT_SECONDS = 1
_EXIT_SECONDS = 5
_LAST_WORDS_SECONDS = 1
_SHOWN_CHARACTERS = 2000


def seam_packages(host: Host, names: tuple[str, ...] = _SEAMS) -> list[str]:
    return [package for name in names if (package := f"@deepseek-ai/dsh-{name}") in host.packages]


@dataclass(frozen=True)
class Profile:
    """What a host boots with: installed plugins, and variables laid over its environment."""

    plugins: tuple[Plugin, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)


class RunningHost:
    """It boots by itself from the moment that it is made. `connect` waits for that."""

    def __init__(self, host: Host, answer_seconds: float, reach: Reach | None, profile: Profile) -> None:
        self._host = host
        self._profile = profile
        self._answer_seconds = answer_seconds
        with ExitStack() as stack:
            home = TrialHome(stack.enter_context(scratch("bridge")))
            home.create()
            self._secret = secrets.token_hex(32)
            self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            self._start(home, reach, stack)
            self._stack = stack.pop_all()

    def connect(self) -> None:
        with self._stack as stack:
            with self._listener:
                link = self._accept()
            self.peer = Peer(link, self._answer_seconds, self._end)
            stack.callback(self.peer.fail, "was closed")
            folders = {name: str(package.directory) for name, package in self._host.packages.items()}
            try:
                self.peer.request("locatePackages", str(self._host.root), folders)
                self.root: Remote = self.peer.request("booted").result(_BOOT_SECONDS)
            except TimeoutError:
                raise SeamError(self.peer.fail(f"did not start in {_BOOT_SECONDS} s")) from None
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    @property
    def pid(self) -> int:
        return self._tree.program().pid

    def _start(self, home: TrialHome, reach: Reach | None, stack: ExitStack) -> None:
        node, jail = (
            confine(self._host, home, replace(reach, listener=self._listener))
            if reach
            else (node_for_host(), None)
        )
        access = jail and jail.access()
        # All that it can read, or None where that is everything.
        self.readable = [*access.readable, *access.writable] if access else None
        settings = {
            "port": self._listener.getsockname()[1],
            "secret": self._secret,
            "cordis": str(cordis_entry(self._host)),
        }
        self._tree = ProcessTree(
            [
                *node,
                "--import",
                _BRIDGE.as_uri(),
                self._host.entry,
                *_prepare(self._host, home, self._profile),
            ],
            cwd=home.work,
            env=PLACEHOLDER_KEY
            | home.environment()
            | {**self._profile.env, "DSHRIG_BRIDGE": json.dumps(settings)},
            # Hosts without profiles exit at the end of their input.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            jail=jail,
            bounds=bounds_for(home.root) if jail else None,
        )
        stack.enter_context(self._tree.process)
        stack.enter_context(self._tree)
        self._output = OutputReader(cast(io.BufferedReader, self._tree.process.stdout))

    def _accept(self) -> socket.socket:
        self._listener.settimeout(_ACCEPT_SECONDS)
        deadline = time.monotonic() + _BOOT_SECONDS
        while self._tree.process.poll() is None and time.monotonic() < deadline:
            if link := accept_bridge(self._listener, self._secret):
                return link
        raise SeamError(self._end("did not start"))

    def _end(self, what_happened: str) -> str:
        if what_happened == ENDED:
            what_happened = self._own_ending()
        if self._tree.exceeded:
            what_happened = f"went past its limit on {self._tree.exceeded}"
        self._tree.end()
        self._output.join(_LAST_WORDS_SECONDS)
        output = self._output.text().strip()[-_SHOWN_CHARACTERS:]
        printed = f"Its last output:\n{output}" if output else "It printed nothing."
        return f"DSH {self._host.version} {what_happened}. The next scope gets a new host. {printed}"

    def _own_ending(self) -> str:
        """A host's connection closes before it exits, and a kill in between would replace its status."""
        try:
            return f"ended with status {self._tree.process.wait(_EXIT_SECONDS)}"
        except subprocess.TimeoutExpired:
            return "closed its connection, and did not exit"


def _prepare(host: Host, home: TrialHome, profile: Profile) -> list[str]:
    """Write what the host boots from, and return the arguments that name it."""
    if host.runs_profiles:
        disabled = tuple(row.id for row in control_of(host, silent).disabled)
        setup = Setup(host=host, plugins=profile.plugins, disabled_rows=disabled, stall_seconds=_BOOT_SECONDS)
        write_profile(setup, home.profile)
        return [*home.arguments, "--port", "0"]
    rows = [{"id": name.rpartition("/")[2], "name": name} for name in seam_packages(host, _SEAMS + _AGENTS)]
    config = home.profile / "cordis.yml"
    config.write_text(json.dumps(rows), "utf-8")
    return [str(config)]
