"""Read the HOST that a user typed."""

import os
import re
from dataclasses import dataclass
from typing import Literal

from dshrig.base.errors import InputError
from dshrig.hosts.versions import npm_spelling

Registry = Literal["pypi", "npm"]
REGISTRIES: tuple[Registry, ...] = ("pypi", "npm")
INSTALLED = "installed"
_COMMON_TAGS = ("latest", "next")
_TAG = re.compile(r"[a-z][a-z0-9._-]{0,99}")


@dataclass(frozen=True)
class ReleaseSpec:
    # In npm's spelling. None where a tag stands for it.
    version: str | None
    registries: tuple[Registry, ...]
    # One of npm's dist-tags.
    tag: str | None = None


def parse_release(spec: str) -> ReleaseSpec | None:
    """The release that a HOST names whatever folders there are, or None."""
    text = spec.strip().lower()
    for registry in REGISTRIES:
        if text.startswith(f"{registry}:"):
            if release := _release(text.removeprefix(f"{registry}:").strip(), (registry,)):
                return release
            raise InputError(
                f"{spec!r} names no version. Write {registry}:VERSION or {registry}:TAG; "
                "`dshrig hosts --available` lists both."
            )
    release = _release(text, REGISTRIES)
    return release if release and (release.version or release.tag in _COMMON_TAGS) else None


def release_meant(spec: str) -> ReleaseSpec | None:
    """As `parse_release`, and any other word is a tag unless it names a folder here."""
    text = spec.strip()
    is_local = text.lower() == INSTALLED or os.path.isdir(text)  # noqa: PTH112 (pathlib raises for a long name)
    return parse_release(text) or (None if is_local else _release(text.lower(), REGISTRIES))


def names_no_folder(spec: str) -> bool:
    """Whether a HOST means the same beside a folder of that name."""
    return spec.strip().lower() == INSTALLED or parse_release(spec) is not None


def _release(text: str, registries: tuple[Registry, ...]) -> ReleaseSpec | None:
    if version := npm_spelling(text):
        return ReleaseSpec(version, registries)
    return ReleaseSpec(None, registries, text) if _TAG.fullmatch(text) else None
