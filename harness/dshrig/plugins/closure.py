"""Everything that an installed package needs, and where each part goes in a trial's profile."""

from pathlib import Path

from dshrig.javascript.packages import find_package
from dshrig.manifest import read_manifest
from dshrig.plugins.plugin import PackageCopy


def closure(name: str, project: Path) -> dict[str, PackageCopy]:
    """For the package `name`, which is installed in the node_modules of `project`."""
    project = project.resolve()
    copies: dict[str, PackageCopy] = {}
    queue = [(name, (project / "node_modules" / name).resolve(), f"node_modules/{name}")]
    placed = {queue[0][1]}
    for package, source, place in queue:
        manifest = read_manifest(source)
        copies[place] = PackageCopy(package, manifest.version, source)
        is_hoisted = _is_hoisted(source, project)
        # A plugin's peers come from the host. A library's peers are installed beside it, if at all.
        peers = ("peerDependencies",) if package != name else ()
        for dependency in manifest.names("dependencies", "optionalDependencies", *peers):
            found = find_package(dependency, source, project if is_hoisted else None)
            if found is None or found in placed:
                continue
            placed.add(found)
            top = f"node_modules/{dependency}"
            if _is_hoisted(found, project):
                queue.append((dependency, found, found.relative_to(project).as_posix()))
            else:
                is_taken = any(queued == top for _, _, queued in queue)
                queue.append((dependency, found, f"{place}/{top}" if is_taken else top))
    return copies


def _is_hoisted(package: Path, project: Path) -> bool:
    """False for what is reached through a link: a folder under development, or pnpm's own store."""
    return package.is_relative_to(project / "node_modules") and ".pnpm" not in package.parts
