"""What a confined program may reach, and how much of that this machine can enforce."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dshrig.errors import Unavailable
from dshrig.process.launch import Launch, Plan

_PHRASES = {
    "network": ["no network"],
    "processes": ["own PID namespace"],
    "files": ["read-only file system", "home folder hidden"],
}
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/run")
_probing = threading.Lock()


@dataclass(frozen=True)
class Jail:
    """The file system is read-only; the home, temp and `hidden` folders are empty and private.

    `readable` and `writable` paths stay at their own place, and the deepest rule for a path wins.
    Name the program and its working folder too if they lie in a folder that is emptied.
    """

    writable: tuple[Path, ...]
    readable: tuple[Path, ...]
    hidden: tuple[Path, ...] = ()
    network: bool = False

    def plan(self, protections: frozenset[str]) -> Plan:
        """The launcher's instructions."""
        # The resolver's settings are often a link into /run.
        readable = (*self.readable, Path("/etc/resolv.conf")) if self.network else self.readable
        hidden = {path.resolve() for path in (*_private_folders(), *self.hidden)} - {Path("/")}
        mounts = [
            *((path, "hidden") for path in hidden if os.path.isdir(path)),  # noqa: PTH112 (never raises)
            *((path.resolve(), "readable") for path in readable if path.exists()),
            *((path.resolve(), "writable") for path in self.writable),
        ]
        mounts.sort(key=lambda mount: len(mount[0].parts))
        return Plan(
            protections=protections - {"network"} if self.network else protections,
            mounts=[(str(path), kind) for path, kind in mounts],
            links=dict(
                link for path in (*readable, *self.writable) if path.exists() for link in _links(path)
            ),
        )


def isolation() -> list[str]:
    """Phrases for the protections that a jail without network has on this machine."""
    usable = usable_protections()
    return [phrase for name, phrases in _PHRASES.items() if name in usable for phrase in phrases]


def confines_network() -> bool:
    return "network" in usable_protections()


def usable_protections() -> frozenset[str]:
    with _probing:
        return _probe()


@cache
def _probe() -> frozenset[str]:
    if sys.platform != "linux":
        return frozenset()
    if _works(frozenset(_PHRASES)):
        return frozenset(_PHRASES)
    usable: frozenset[str] = frozenset()
    for name in _PHRASES:
        if _works(usable | {name}):
            usable |= {name}
    return usable


def _works(protections: frozenset[str]) -> bool:
    plan = Jail(writable=(), readable=()).plan(protections)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        launch = Launch(plan, ["/bin/sh", "-c", ":"], {}, "DSHRIG_PROBE", cwd=Path("/"), pass_fds=(), **quiet)
    except Unavailable:
        return False
    try:
        return launch.process.wait() == 0
    finally:
        launch.cut_lifeline()


def _private_folders() -> list[Path]:
    folders = [*_SHARED_FOLDERS, tempfile.gettempdir(), os.environ.get("HOME") or "/"]
    if sys.platform == "linux":
        import pwd

        # HOME may have been pointed elsewhere, and a container's user may have no account.
        with suppress(KeyError):
            folders.append(pwd.getpwuid(os.getuid()).pw_dir)
    return [Path(folder) for folder in folders]


def _links(path: Path) -> Iterator[tuple[str, str]]:
    """Each symbolic link on the way to `path`, with its target: emptying a folder would remove it."""
    path = path.absolute()
    for step in (path, *path.parents):
        if step.is_symlink():
            folder, target = step.parent.resolve(), step.readlink()
            yield str(folder / step.name), str(target)
            yield from _links(folder / target)
