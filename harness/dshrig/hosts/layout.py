"""Which packages a tree of node_modules gives a host, and which it lacks."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dshrig.hosts.host import HostPackage
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.javascript.packages import find_package


@dataclass
class Layout:
    # By name, the copy nearest to the application: the one that DSH links into a profile.
    packages: dict[str, HostPackage] = field(default_factory=dict)
    # Every package folder that the application reaches, second copies included.
    folders: list[Path] = field(default_factory=list)
    # By name, the packages that need it and cannot resolve it.
    unresolved: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def unshipped(self) -> frozenset[str]:
        return frozenset(self.unresolved.keys() - self.packages.keys())


def survey(application: Path, boundary: Path | None = None) -> Layout:
    """Follow dependencies and peers, breadth first, from the package in the folder `application`."""

    # Most packages need the same few, and on Windows each look at the disk is slow.
    @cache
    def find(name: str, folder: Path) -> Path | None:
        is_top = folder in (boundary, folder.parent)
        return find_package(name, folder, folder) or (None if is_top else find(name, folder.parent))

    manifest = read_manifest(application)
    layout = Layout({manifest.name: HostPackage(application, manifest.version)})
    manifests = {application: manifest}
    # A second copy waits for all the first ones, so that its dependencies never take a name from theirs.
    first_copies, second_copies = deque([application]), deque[Path]()
    while queue := first_copies or second_copies:
        folder = queue.popleft()
        manifest = manifests[folder]
        for name in manifest.names("dependencies", "peerDependencies"):
            found = find(name, folder)
            if found is None:
                if not _is_optional(name, manifest):
                    layout.unresolved[name].append(manifest.name)
                continue
            is_first = queue is first_copies and name not in layout.packages
            if not is_first and found in manifests:
                continue
            manifests[found] = read_manifest(found)
            if is_first:
                layout.packages[name] = HostPackage(found, manifests[found].version)
            (first_copies if is_first else second_copies).append(found)
    layout.folders = list(manifests)
    return layout


def installed_packages(root: Path) -> Iterator[tuple[str, Path]]:
    """Each package under `root` with its name, the least nested first."""
    queue = deque([root])
    while queue:
        modules = queue.popleft() / "node_modules"
        for manifest in sorted([*modules.glob("*/package.json"), *modules.glob("@*/*/package.json")]):
            queue.append(manifest.parent)
            yield manifest.parent.relative_to(modules).as_posix(), manifest.parent


def _is_optional(name: str, manifest: Manifest) -> bool:
    if name in manifest.names("optionalDependencies"):
        return True
    is_optional_peer = bool(manifest.get("peerDependenciesMeta", name, "optional"))
    return is_optional_peer and name not in manifest.names("dependencies")
