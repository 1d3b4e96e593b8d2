"""A host from a folder of the user's, which is only ever read: a checkout or an installation."""

import os
from collections.abc import Iterator
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.hosts.desktop import from_desktop
from dshrig.hosts.host import Host, Source
from dshrig.hosts.layout import Layout, survey
from dshrig.hosts.npm import command_script
from dshrig.hosts.releases import NPM_PACKAGE
from dshrig.hosts.store import fingerprint, stored_host
from dshrig.hosts.wheel import RUNTIME_FOLDER, find_executable, unpack_wheel
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import HOST_SCOPE
from dshrig.tools.git import git

_CHECKOUT_APPLICATION = "apps/cli"
_APPLICATIONS = (
    ".",
    _CHECKOUT_APPLICATION,
    f"node_modules/{NPM_PACKAGE}",
    f"lib/node_modules/{NPM_PACKAGE}",
    NPM_PACKAGE,
)
_SITE_PACKAGES = ("", "site-packages/", "Lib/site-packages/", "lib*/python*/*-packages/")
_NEVER_LOADED = frozenset({"node_modules", "src", "tests", ".git"})


def from_directory(folder: Path, progress: Progress) -> Host:
    host = find_in_directory(folder, progress)
    if host is None:
        raise InputError(
            f"{folder} holds no DSH. Name a built checkout, a folder with node_modules/{NPM_PACKAGE}, "
            "a Python environment that has the runtime wheel, or the Desktop app."
        )
    return host


def find_in_directory(folder: Path, progress: Progress) -> Host | None:
    for place in _APPLICATIONS:
        if is_application(folder / place):
            return _from_application((folder / place).resolve())
    for place in _SITE_PACKAGES:
        for runtime in sorted(folder.glob(place + RUNTIME_FOLDER), reverse=True):
            if executable := find_executable(runtime):
                return _from_executable(executable.resolve(), progress)
    return from_desktop(folder, progress)


def is_application(folder: Path) -> bool:
    return (folder / "package.json").is_file() and read_manifest(folder).name == NPM_PACKAGE


def _from_application(application: Path) -> Host:
    is_checkout = application.match(_CHECKOUT_APPLICATION)
    source: Source = "checkout" if is_checkout else "installation"
    entry = command_script(application)
    layout = survey(application)
    root = application.parents[1] if is_checkout else _common_root(layout)
    has_no_dependencies = len(layout.packages) == 1 and layout.unshipped
    if is_checkout and (has_no_dependencies or not entry.is_file()):
        raise InputError(f"The checkout {root} is not built. Run `pnpm install` and `pnpm run build` in it.")
    if has_no_dependencies or not entry.is_file():
        lack = "its dependencies" if has_no_dependencies else entry
        raise InputError(f"The DSH in {application} lacks {lack}. Install it again.")
    return Host(
        version=layout.packages[NPM_PACKAGE].version,
        source=source,
        root=root,
        entry=entry,
        runs_profiles=True,
        packages=layout.packages,
        unshipped=layout.unshipped,
        fingerprint=fingerprint(source, sorted(_stamps(layout))),
        revision=_revision(root) if is_checkout else None,
    )


def _from_executable(executable: Path, progress: Progress) -> Host:
    def unpack(root: Path) -> Host:
        progress(f"Unpacking the DSH in {executable.parent}")
        return unpack_wheel(executable, root, "installation")

    return stored_host(f"installation-{fingerprint(_stamp(str(executable)))}", unpack, progress)


def _common_root(layout: Layout) -> Path:
    root = Path(os.path.commonpath(layout.folders))
    while root.name in (".pnpm", "node_modules") or root.name.startswith("@"):
        root = root.parent
    return root


def _stamps(layout: Layout) -> Iterator[tuple[str, int, int]]:
    """Enough to notice a rebuild or an upgrade unread: all of DSH's own files, and the other manifests."""
    for folder in layout.folders:
        yield _stamp(str(folder / "package.json"))
    for name, package in layout.packages.items():
        if name.startswith(HOST_SCOPE):
            for parent, folders, files in os.walk(package.directory):
                folders[:] = [child for child in folders if child not in _NEVER_LOADED]
                yield from (_stamp(f"{parent}{os.sep}{file}") for file in files)


def _stamp(path: str) -> tuple[str, int, int]:
    status = os.lstat(path)
    return path, status.st_size, status.st_mtime_ns


def _revision(checkout: Path) -> str | None:
    # Unless it is told, git answers for a repository further up where the checkout has none.
    try:
        return git(checkout, "--git-dir", checkout / ".git", "rev-parse", "--verify", "HEAD").strip()
    except Unavailable:
        return None
