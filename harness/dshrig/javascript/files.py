"""Find packages, and the file that a specifier means in a package that may not be built."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from dshrig.inputs.manifest import Manifest
from dshrig.javascript.packages import is_file
from dshrig.javascript.resolve import package_file
from dshrig.javascript.source import LANGUAGES

SKIPPED_FOLDERS = frozenset({"node_modules", "dist", "coverage", "test", "tests", "__tests__"})
_BUILD_FOLDERS = ("lib", "dist", "build", "out")


def package_folders(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS and not name.startswith(".")]
        if "package.json" in files and is_file(Path(folder, "package.json")):
            yield Path(folder)


def file_inside(package: Path, folder: Path, names: Iterable[str]) -> Path | None:
    """The first of `names` that is a file and, with links followed, belongs to the package."""
    for name in names:
        # Source code names files in UTF-8, whatever the locale is. Path objects would cost a tenth of a scan.
        path = f"{folder}{os.sep}{os.fsdecode(name.encode(errors='surrogateescape'))}"
        if os.path.isfile(path):  # noqa: PTH113
            real = os.path.realpath(path)
            if real.startswith(f"{package}{os.sep}"):
                return Path(real)
    return None


def module_file(package: Path, folder: Path, specifier: str) -> Path | None:
    """What a relative specifier means in `folder`: the file itself, or else the source it is built from."""
    name = specifier.partition("?")[0]
    if found := file_inside(package, folder, _spellings(name)):
        return found
    top, *rest = posixpath.normpath(posixpath.join(folder.relative_to(package).as_posix(), name)).split("/")
    if top not in _BUILD_FOLDERS:
        return None
    # A build may add a folder of its own, as in `lib/esm` and `lib/types`.
    sources = ("/".join(["src", *rest[skipped:]]) for skipped in range(min(len(rest), 2)))
    return file_inside(package, package, (each for source in sources for each in _spellings(source)))


def offered_name(package: Path, manifest: Manifest, subpath: str) -> str | None:
    """The relative specifier of the file that the package offers under `subpath`."""
    path = package_file(package, manifest, subpath)
    if path is None and subpath == ".":
        required = manifest.get("exports", ".", "require") or manifest.get("exports", "require")
        return required if isinstance(required, str) else None
    return f"./{path.relative_to(package).as_posix()}" if path and path.is_relative_to(package) else None


def _spellings(name: str) -> Iterator[str]:
    yield name
    stem, extension = posixpath.splitext(name)
    stem = stem if extension in LANGUAGES else name
    yield from (f"{stem}{ending}" for ending in LANGUAGES)
    yield from (f"{stem}/index{ending}" for ending in LANGUAGES)
