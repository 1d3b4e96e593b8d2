"""The commands that carry a plan out, and those that undo it.

`dsh plugin` boots nothing, so the host goes first in both directions. Only the host that a version is
meant for is sure to accept it, and an old host has no `allow-version`.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dshrig.base.quoting import typed
from dshrig.inputs.manifest import read_manifest
from dshrig.plugins.sources import user_path
from dshrig.plugins.user_profile import find_profile, home_of
from dshrig.reports.model import PlanStep, PluginChange
from dshrig.upgrade.registry import is_from_registry

# Few enough for a report to show the command whole.
_PER_COMMAND = 4


@dataclass(frozen=True)
class Profile:
    """As `dsh` addresses it."""

    name: str
    # None for a folder that is kept apart from any home.
    home: Path | None
    # Its dependencies, which are all that `dsh plugin` can change.
    specs: dict[str, str]


def addressed(name_or_folder: str) -> Profile:
    folder = find_profile(name_or_folder)
    manifest = read_manifest(folder)
    specs = {name: str(manifest.get("dependencies", name)) for name in manifest.names("dependencies")}
    return Profile(folder.name, home_of(folder), specs)


def forward(
    profile: Profile, target: str, changes: list[PluginChange], entries: dict[str, list[str]]
) -> list[PlanStep]:
    """`entries` are the places in the user's patches that mount or configure each plugin."""
    removed = [change.name for change in changes if change.to is None]
    added = {one.name: one.to for one in changes if one.to and one.to != one.version}
    risk = ["--dsh-version", target, "--accept-risk"]
    return [
        PlanStep(kind="back-up", subject=str(profile.home or "its home")),
        *_on_host(profile, target),
        *(
            _dsh(profile, "allow", [one.name], "allow-version", one.exemption, *risk)
            for one in changes
            if one.exemption
        ),
        *(_dsh(profile, "remove", names, "remove", *names) for names in _batches(removed)),
        *_add(profile, added),
        *(
            PlanStep(kind="drop-entries", subject=name, places=entries[name])
            for name in removed
            if entries.get(name)
        ),
    ]


def backward(profile: Profile, baseline: str, target: str, changes: list[PluginChange]) -> list[PlanStep]:
    """An exemption can stay: it names the target's exact version."""
    specs = {
        one.name: one.version if is_from_registry(profile.specs[one.name]) else profile.specs[one.name]
        for one in changes
        if one.to != one.version
    }
    return [*_on_host(profile, baseline), *_add(profile, specs), PlanStep(kind="restore", subject=target)]


def _on_host(profile: Profile, version: str) -> list[PlanStep]:
    install = PlanStep(kind="host", subject=version, command=typed(["dsh", "--version"]))
    if profile.home in (None, user_path("~/.dsh")):
        return [install]
    home = typed([str(profile.home)])
    # PowerShell would run a bare word after `=`.
    command = f"Set-Item Env:DSH_HOME {home}" if sys.platform == "win32" else f"export DSH_HOME={home}"
    return [install, PlanStep(kind="home", subject=str(profile.home), command=command)]


def _add(profile: Profile, specs: dict[str, str]) -> Iterator[PlanStep]:
    for names in _batches([*specs]):
        yield _dsh(profile, "add", names, "add", "--save-exact", *(f"{name}@{specs[name]}" for name in names))


def _batches(names: list[str]) -> list[list[str]]:
    return [names[start : start + _PER_COMMAND] for start in range(0, len(names), _PER_COMMAND)]


def _dsh(
    profile: Profile, kind: Literal["allow", "remove", "add"], names: list[str], *words: str
) -> PlanStep:
    command = typed(["dsh", "plugin", "--profile", profile.name, *words])
    return PlanStep(kind=kind, subject=" ".join(names), command=command)
