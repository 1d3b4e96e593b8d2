"""What a confined program may reach, and what this machine can enforce that with."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.process.launch import Access, KernelTier, Launch

_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include")
_SETTINGS = """alternatives bash.bashrc ca-certificates chromium chromium.d crypto-policies fonts gai.conf
    group host.conf hosts ld.so.cache locale.alias localtime mime.types nsswitch.conf os-release passwd
    pki/ca-trust pki/tls/certs protocols services shells ssl/certs ssl/openssl.cnf terminfo timezone"""
# What programs need to start at all. /usr/src and /opt are left out: images keep their projects there.
_SYSTEM = (
    *(f"{prefix}/{name}" for prefix in ("", "/usr", "/usr/local") for name in _SOFTWARE),
    *(f"/etc/{name}" for name in _SETTINGS.split()),
    *(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty")),
    *("/nix/store", "/sys/devices/system/cpu", "/sys/fs/cgroup", "/var/cache/fontconfig"),
)
_ON_WINDOWS = ("SYSTEMROOT", "PROGRAMFILES")
_probing = threading.Lock()


@dataclass(frozen=True)
class Jail:
    """No network but its own loopback, and no file but the system's software and those named here.

    The home, the temp folder and what is `hidden` stay out of reach even inside a readable folder. The
    deepest rule for a path wins.
    """

    writable: tuple[Path, ...]
    readable: tuple[Path, ...]
    hidden: tuple[Path, ...] = ()
    # Listens on loopback, and is the one thing outside that the program can connect to.
    listener: socket.socket | None = None

    def access(self) -> Access:
        system = map(Path, filter(None, map(os.getenv, _ON_WINDOWS)) if sys.platform == "win32" else _SYSTEM)
        # os.path.exists never raises.
        named = [path for path in (*system, *self.readable) if os.path.exists(path)]  # noqa: PTH110
        hidden = {path.resolve() for path in (*_private_folders(), *self.hidden)} - {Path("/")}
        parts = {part for path in named for part in _without(path.resolve(), hidden)}
        return Access(
            readable=sorted(part for part in parts if not part.is_symlink()),
            writable=[path.resolve() for path in self.writable],
            links=dict(_links([*named, *self.writable, *(part for part in parts if part.is_symlink())])),
        )


def kernel_tier() -> KernelTier | None:
    """The strongest means that works here. With None, a jail does nothing."""
    with _probing:
        return _probe()


@cache
def _probe() -> KernelTier | None:
    tiers: tuple[KernelTier, ...] = ("namespaces", "landlock") if sys.platform == "linux" else ()
    return next(filter(_works, tiers), None)


def _works(tier: KernelTier) -> bool:
    access = Jail(writable=(), readable=()).access()
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        launch = Launch(tier, access, None, ["/bin/sh", "-c", ":"], {}, cwd=Path("/"), pass_fds=(), **quiet)
    except Unavailable:
        return False
    try:
        return launch.process.wait() == 0
    finally:
        launch.cut_lifeline()


def _private_folders() -> list[Path]:
    folders = [tempfile.gettempdir(), os.path.expanduser("~")]  # noqa: PTH111 (never raises)
    if sys.platform == "linux":
        import pwd

        # HOME may have been pointed elsewhere, and a container's user may have no account.
        with suppress(KeyError):
            folders.append(pwd.getpwuid(os.getuid()).pw_dir)
    return [Path(folder) for folder in folders]


def _without(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """The largest parts of `path` that hold nothing hidden: a list of what is allowed has no exceptions."""
    inside = {one for one in hidden if one.is_relative_to(path)}
    if not inside:
        yield path
    elif path not in inside:
        with suppress(OSError):
            for child in list(path.iterdir()):
                yield from _without(child, inside)


def _links(paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each symbolic link on the way to these paths, with its target, so that they work by these names."""
    pending, seen = [path.absolute() for path in paths], set[Path]()
    for path in pending:
        for step in {path, *path.parents} - seen:
            seen.add(step)
            if step.is_symlink():
                folder, target = step.parent.resolve(), step.readlink()
                yield folder / step.name, target
                pending.append(folder / target)
