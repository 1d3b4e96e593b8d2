"""Confine a host as far as this machine can, and read what it was denied."""

import json
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec

from dshrig.hosts.host import Host
from dshrig.plugins.plugin import HOME
from dshrig.process.jail import Jail, kernel_tier
from dshrig.tools import toolchain
from dshrig.trial.observation import Denial, DenialKind, Frame, Origin
from dshrig.trial.setup import TrialHome, node_for_host

Tier = Literal["namespaces", "landlock", "node", "none"]

_FLOOR = Path(__file__).resolve().parent / "floor" / "main.mjs"
# The probe, the floor and the stages import from each other.
_OWN_CODE = _FLOOR.parents[2]
_FLOOR_PHRASES = ["no network", "reads by list", "writes only in the trial's folder"]
_PHRASES: dict[Tier, list[str]] = {
    "namespaces": [*_FLOOR_PHRASES, "enforced by Linux namespaces"],
    "landlock": [*_FLOOR_PHRASES, "enforced by Landlock and seccomp"],
    "node": [*_FLOOR_PHRASES, "no child processes", "enforced inside Node, against careless code only"],
    "none": ["no sandbox"],
}
_WARNINGS: dict[Tier, str] = {
    "node": "This system has no sandbox, so plugins are confined inside Node: "
    "that stops careless code, not hostile code.",
    "none": "With --no-sandbox, plugins can reach the network and all of your files.",
}


class Call(msgspec.Struct):
    # A file's URL or path.
    url: str
    line: int


class _Record(msgspec.Struct):
    kind: DenialKind
    target: str
    stack: list[Call]


@dataclass(frozen=True, kw_only=True)
class Reach:
    """What a host may use besides its own code and its throwaway home."""

    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    # Out of reach even inside a readable folder.
    hidden: tuple[Path, ...] = ()
    listener: socket.socket | None = None


def tier(sandbox: bool) -> Tier:
    return (kernel_tier() or "node") if sandbox else "none"


def isolation(sandbox: bool = True) -> list[str]:
    """The protections in force, a short phrase each."""
    return ["throwaway home and environment", *_PHRASES[tier(sandbox)]]


def warning(sandbox: bool) -> str | None:
    """What the user must know before any plugin runs."""
    return _WARNINGS.get(tier(sandbox))


def confine(host: Host, home: TrialHome, reach: Reach, sandbox: bool = True) -> tuple[list[str], Jail | None]:
    """The command that starts Node for this host, and the jail to run it in."""
    elsewhere = (one.directory for one in host.packages.values() if not _is_in(one.directory, host.root))
    jail = Jail(
        writable=(home.root, *reach.writable),
        readable=(host.root, *elsewhere, toolchain.node().parent, _OWN_CODE, *reach.readable),
        hidden=reach.hidden,
        listener=reach.listener,
    )
    access, folder = jail.access(), home.root / "floor"
    ports, preload = folder / "ports", folder / "preload.cjs"
    ports.mkdir(parents=True, exist_ok=True)
    if reach.listener:
        port = str(reach.listener.getsockname()[1])
        (ports / port).write_text(port, "utf-8")
    settings = {
        "tier": tier(sandbox),
        "preload": str(preload),
        "record": str(folder / "denied.jsonl"),
        "ports": str(ports),
        "host": [str(host.root.resolve()), host.root.resolve().as_uri()],
        "readable": [*map(str, access.readable), "/proc"],
        "writable": list(map(str, access.writable)),
    }
    preload.write_text(f"require({json.dumps(str(_FLOOR))}).lay({json.dumps(settings)})\n", "utf-8")
    return [*node_for_host(), "--require", str(preload)], jail if sandbox else None


def denials(home: TrialHome) -> Iterator[Denial]:
    path = home.environment()["PATH"]
    # A line that cannot be read was cut short by the host's death.
    with suppress(OSError, msgspec.DecodeError), (home.root / "floor/denied.jsonl").open("rb") as file:
        for line in file:
            found = msgspec.json.decode(line, type=_Record)
            # A file that the user does not have either was not kept from it.
            if found.kind != "read" or os.path.exists(found.target):  # noqa: PTH110 (never raises)
                frames = origin_of(found.stack, home.profile).frames
                yield Denial(kind=found.kind, target=found.target, frames=frames)
                if found.kind == "child" and _is_out_of_reach(found.target, path):
                    yield Denial(kind="process", target=found.target, frames=frames)


@cache
def _is_out_of_reach(program: str, path: str) -> bool:
    """Whether the user has it, and only in places that a trial cannot read, such as their home."""
    found = (shutil.which(program, path=folder) for folder in path.split(os.pathsep))
    copies = [Path(one).resolve() for one in found if one and "/" not in program]
    readable = Jail(writable=(), readable=(toolchain.node().parent,)).access().readable
    return bool(copies) and not any(one.is_relative_to(part) for one in copies for part in readable)


def origin_of(stack: list[Call], profile: Path) -> Origin:
    roots = {
        f"{spelling}/": place
        for folder, place in ((profile, ""), (profile.parent.parent, HOME))
        for spelling in (unquote(folder.as_uri()), folder.as_posix())
    }
    calls = [(unquote(c.url) if c.url.startswith("file:") else Path(c.url).as_posix(), c.line) for c in stack]
    return Origin(
        frames=tuple(
            Frame(roots[prefix] + name.removeprefix(prefix), line)
            for name, line in calls
            if (prefix := next(filter(name.startswith, roots), None))
        )
    )


def _is_in(path: Path, folder: Path) -> bool:
    # Asked of hundreds of packages at every boot, for which `is_relative_to` is too slow.
    return str(path).startswith(f"{folder}{os.sep}")
