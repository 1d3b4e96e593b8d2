"""Tell whether a package's folder holds what its build makes."""

from contextlib import suppress
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.inputs.manifest import Manifest
from dshrig.javascript.packages import is_file
from dshrig.javascript.resolve import package_file
from dshrig.plugins.repository import tracked
from dshrig.plugins.workspace import dependencies, table, with_publish_config

_SCRIPTS = ("build", "prepack", "prepare", "bundle", "compile", "prepublishOnly")
_OUTPUT_FOLDERS = ("lib", "dist", "build", "out")


def build_scripts(manifest: Manifest) -> list[str]:
    """The likeliest first."""
    names = [name for name, line in table(manifest.get("scripts")).items() if isinstance(line, str)]
    return [name for name in _SCRIPTS if name in names] + [one for one in names if one.startswith("build:")]


def publish_folder(package: Path, manifest: Manifest) -> Path:
    named = manifest.get("publishConfig", "directory")
    is_inside = isinstance(named, str) and not Path(named).anchor and ".." not in Path(named).parts
    return package / named if is_inside else package


def entry(package: Path, manifest: Manifest) -> Path | None:
    """The file that must be there for the package to load at all."""
    if (folder := publish_folder(package, manifest)) != package:
        return folder / "package.json"
    manifest = with_publish_config(manifest)
    return package_file(package, manifest) if manifest.get("main") or manifest.get("exports") else None


def missing_outputs(package: Path, manifest: Manifest) -> list[Path]:
    """Its entry and its browser half, where they are absent."""
    wanted = [entry(package, manifest)]
    has_half = manifest.get("dsh", "client") and manifest.get("exports")
    if has_half and publish_folder(package, manifest) == package:
        wanted.append(package_file(package, with_publish_config(manifest), "./client"))
    return [file for file in wanted if file and not is_file(file)]


def missing_folders(package: Path, manifest: Manifest) -> list[Path]:
    """An entry that is written by hand may import from a folder that a build makes."""
    files = manifest.get("files")
    tops = {str(one).removeprefix("./").split("/")[0] for one in (files if isinstance(files, list) else ())}
    return [package / name for name in _OUTPUT_FOLDERS if name in tops and not (package / name).exists()]


def may_be_stale(package: Path, manifest: Manifest) -> bool:
    """A build that is committed is what users get. Any other may be of an earlier source."""
    if "build" not in dependencies(manifest, "scripts"):
        return False
    with suppress(Unavailable):
        return not tracked(package, entry(package, manifest) or "package.json")
    return True
