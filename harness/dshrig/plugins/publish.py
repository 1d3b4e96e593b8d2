"""Make a folder's tarball stand alone: with its published manifest, and the local libraries that it needs."""

import io
import tarfile
from collections.abc import Mapping
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import parse_manifest, read_manifest
from dshrig.javascript.packages import is_file
from dshrig.plugins.workspace import RUNTIME, Workspace, dependencies

_MANIFEST = "package/package.json"


def carried_file(name: str) -> str:
    """Where a package holds the tarball of a library that no registry may have."""
    return f".dshrig/{name.replace('/', '+')}.tgz"


def local_libraries(workspace: Workspace, package: Path, within: Path | None) -> dict[str, Path]:
    """The folders and tarballs on this disk that it needs to run, directly or not."""
    found: dict[str, Path] = {}
    queue = [package]
    for folder in queue:
        manifest = read_manifest(folder)
        for name, spec in dependencies(manifest, *RUNTIME).items():
            path = workspace.local(folder, name, spec)
            if path is None or path == package or name in found:
                continue
            is_folder = is_file(path / "package.json")
            if (is_folder or is_file(path)) and path.is_relative_to(within or path):
                found[name] = path
                queue += [path] * is_folder
            elif name not in manifest.names("optionalDependencies") or within:
                raise InputError(f"{manifest.name} takes {name} from {spec}, which it does not come with.")
    return found


def published(
    tarball: Path, workspace: Workspace, package: Path, libraries: Mapping[str, Path], destination: Path
) -> Path:
    """`tarball` itself where there is nothing to change."""
    manifest = read_manifest(package)
    if not libraries and workspace.published(package, manifest) is manifest:
        return tarball
    with tarfile.open(tarball) as archive:
        files = {
            member.name: (content.read(), member.mode)
            for member in archive
            if member.isfile() and (content := archive.extractfile(member))
        }
    packed = parse_manifest(files[_MANIFEST][0], package / "package.json")
    if (changed := workspace.published(package, packed)) is not packed:
        files[_MANIFEST] = (changed.text.encode(), 0o644)
    files |= {f"package/{carried_file(name)}": (file.read_bytes(), 0o644) for name, file in libraries.items()}
    # Sorted, with no times and no gzip header: the same files give the same bytes.
    with tarfile.open(destination, "w") as archive:
        for name, (data, mode) in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), mode
            archive.addfile(member, io.BytesIO(data))
    return destination
