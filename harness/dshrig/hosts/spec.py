"""Read the HOST that a user typed."""

from dataclasses import dataclass
from typing import Literal

from dshrig.errors import InputError
from dshrig.hosts.versions import npm_spelling

Registry = Literal["pypi", "npm"]
REGISTRIES: tuple[Registry, ...] = ("pypi", "npm")
LATEST = "latest"
INSTALLED = "installed"


@dataclass(frozen=True)
class ReleaseSpec:
    # In npm's spelling, or LATEST.
    version: str
    registries: tuple[Registry, ...]


def parse_release(spec: str) -> ReleaseSpec | None:
    """The release that a HOST names, or None where it names something else."""
    text = spec.strip().lower()
    for registry in REGISTRIES:
        if text.startswith(f"{registry}:"):
            if version := _version(text.removeprefix(f"{registry}:")):
                return ReleaseSpec(version, (registry,))
            raise InputError(
                f"{spec!r} names no version. Write {registry}:VERSION; "
                "`dshrig hosts --available` lists the versions."
            )
    version = _version(text)
    return ReleaseSpec(version, REGISTRIES) if version else None


def names_no_folder(spec: str) -> bool:
    """Whether a HOST means the same beside a folder of that name."""
    return spec.strip().lower() == INSTALLED or parse_release(spec) is not None


def _version(text: str) -> str | None:
    return LATEST if text.strip() == LATEST else npm_spelling(text)
