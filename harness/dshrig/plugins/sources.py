"""What a PLUGIN argument names, checked before any slow work starts."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.javascript.packages import PACKAGE_NAME, is_file
from dshrig.javascript.resolve import package_file
from dshrig.plugins.recognise import plugins_inside, require_plugin

_NPM_SPEC = re.compile(rf"{PACKAGE_NAME.pattern}(@[\w.~^<>=*|+ -]+)?", re.ASCII)
_SAMPLE = "sample:"


@dataclass(frozen=True)
class Source:
    kind: Literal["directory", "tarball", "npm"]
    # As the user wrote it.
    label: str
    # An absolute path, or the npm spec.
    location: str


def locate_all(arguments: Iterable[str]) -> list[Source]:
    """Each once, however many ways it was named."""
    return list({source.location: source for source in map(locate, arguments)}.values())


def locate(argument: str) -> Source:
    if argument.startswith(_SAMPLE):
        return Source("directory", argument, str(_sample(argument.removeprefix(_SAMPLE))))
    path = user_path(argument)
    if path.name == "package.json":
        path = path.parent
    if argument and os.path.isdir(path):  # noqa: PTH112
        _check_directory(path, argument)
        return Source("directory", argument, str(path.resolve()))
    if is_file(path):
        return Source("tarball", argument, str(path.resolve()))
    spec = argument.removeprefix("npm:")
    if _NPM_SPEC.fullmatch(spec) and not spec.lower().endswith((".tgz", ".tar.gz", ".tar")):
        return Source("npm", argument, spec)
    raise InputError(
        f"{argument!r} is no folder, tarball or npm package name. Check the path; "
        "for a git repository or a URL, clone or download it first."
    )


def user_path(text: str) -> Path:
    """Unlike `Path.expanduser`, leaves `~name` alone where there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def check_identity(manifest: Manifest, label: object) -> None:
    if not PACKAGE_NAME.fullmatch(manifest.name) or not manifest.version:
        raise InputError(f'The package.json of {label} needs a valid "name" and a "version". Add them.')


def _sample(name: str) -> Path:
    from dshrig_fixtures.samples import sample, sample_names

    if name not in sample_names():
        raise InputError(f"There is no sample {name!r}. Choose one of: {', '.join(sample_names())}.")
    return sample(name)


def _check_directory(path: Path, argument: str) -> None:
    typed = Path(argument).parent if Path(argument).name == "package.json" else Path(argument)
    # A path must not read as an npm name.
    shown = typed.as_posix() if typed.anchor or argument.startswith(("~", "..")) else f"./{typed.as_posix()}"
    try:
        require_plugin(path.resolve(), str(path.resolve()), shown.removesuffix("/."))
    except InputError:
        # A plugin that is not built looks like none, and so does a workspace whose root names no real entry.
        if is_file(path / "package.json") and not any(plugins_inside(path)):
            _check_package(path)
        raise
    _check_package(path)


def _check_package(path: Path) -> None:
    manifest = read_manifest(path)
    if manifest.get("dsh", "profile") is None:
        check_identity(manifest, path)
    entry = package_file(path, manifest)
    if entry and not is_file(entry) and (manifest.get("main") or manifest.get("exports")):
        remedy = (
            "Run its build script first"
            if manifest.get("scripts", "build")
            else "Build it, or correct the path"
        )
        raise InputError(f"{manifest.name} is not built: its entry {entry} does not exist. {remedy}.")
