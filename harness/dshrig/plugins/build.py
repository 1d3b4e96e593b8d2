"""Build packages of a source checkout: in a copy, confined, and once for the same content."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.long_paths import unlimited
from dshrig.base.progress import Progress
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import is_file, is_host_module
from dshrig.plugins.dev_dependencies import install_for_build, local_packages
from dshrig.plugins.outputs import build_scripts, missing_outputs, publish_folder
from dshrig.plugins.repository import Repository, absent_submodules, check_out
from dshrig.plugins.scripts import confined_npm, require_confinement
from dshrig.plugins.secrets import is_secret_file
from dshrig.plugins.tarball import MAX_FILES
from dshrig.plugins.workspace import RUNTIME, Workspace
from dshrig.storage.cache import held_entry
from dshrig.storage.identity import checksum, code_digest, digest
from dshrig.tools import toolchain

_NOT_COPIED = re.compile(r"node_modules|\.yarnrc.*|\.pnpm-store")
_TYPE_ERROR = re.compile(r"\berror TS\d+")
_UNCHECKED_TYPES = Path(__file__).with_name("unchecked_types.cjs")
_TARBALL = "built.tgz"


def is_buildable(workspace: Workspace, package: Path) -> bool:
    return bool(_steps(workspace, package))


class Workshop:
    """The packages of one workspace share a copy, which is made only if one of them is not in the cache."""

    def __init__(
        self,
        workspace: Workspace,
        packages: list[Path],
        folder: Path,
        registries: Mapping[str, str],
        sandbox: bool,
        progress: Progress,
    ) -> None:
        self._workspace, self._packages, self._copy = workspace, packages, folder / workspace.root.name
        self._registries, self._sandbox, self._progress = registries, sandbox, progress
        self._failures: dict[Path, str | None] = {}

    def tarball(self, package: Path) -> Path:
        place = package.relative_to(self._workspace.root).as_posix()
        key = digest(code_digest(), toolchain.node_version(), self._content, place, self._sandbox)
        with held_entry(
            f"{toolchain.TOOLS}/built-{key}",
            lambda folder: self._make(package, folder / _TARBALL),
            lambda folder: is_file(folder / _TARBALL),
            self._progress,
        ) as entry:
            return shutil.copyfile(entry / _TARBALL, self._copy.with_name(f"built-{key}.tgz"))

    @cached_property
    def _content(self) -> str:
        def content(path: Path) -> object:
            return str(path.readlink()) if path.is_symlink() else checksum(path)

        root = unlimited(self._workspace.root)
        return digest(
            {ascii(file.as_posix()): content(root / file) for file in _files_of(self._workspace.root)},
            self._submodules,
        )

    @cached_property
    def _submodules(self) -> dict[str, Repository]:
        return absent_submodules(self._workspace.root)

    def _add_submodules(self) -> Iterator[str]:
        """Gives those that cannot be had, which the build may not need."""
        for path, repository in self._submodules.items():
            self._progress(f"Fetching the submodule {path}")
            try:
                shutil.copytree(check_out(repository, path)[0], self._copy / path, dirs_exist_ok=True)
            except (InputError, Unavailable):
                yield f"the submodule {path}"

    @cached_property
    def _lacking(self) -> set[str] | Unavailable:
        """Makes the copy. Gives the dependencies that it lacks, or why it is of no use."""
        root = self._workspace.root
        copy_checkout(root, self._copy)
        needed = list(self._packages)
        for package in needed:
            above = [
                one for one in package.parents if one.is_relative_to(root) and is_file(one / "package.json")
            ]
            built_from_above = any(folder != package for folder, _ in _steps(self._workspace, package))
            others = self._workspace.folders if built_from_above and package in self._packages else []
            related = (*above, *local_packages(self._workspace, package).values(), *others)
            needed += [one for one in dict.fromkeys(related) if one not in needed]
        self._progress(f"Installing the dev dependencies of {read_manifest(needed[0]).name}")
        try:
            lacking = install_for_build(self._workspace, needed, self._copy, self._registries)
        except Unavailable as error:
            return error
        return lacking | set(self._add_submodules())

    def _make(self, package: Path, tarball: Path) -> None:
        if self._sandbox:
            require_confinement("--build")
        if isinstance(lacking := self._lacking, Unavailable):
            raise lacking
        manifest = read_manifest(package)
        declared = manifest.names(*RUNTIME, "peerDependencies")
        lacking = {name for name in lacking if name not in declared and not is_host_module(name)}
        place = publish_folder(self._place(package), manifest)
        failure = self._build(package) or self._pack(place, tarball) or self._unbundled(place, lacking)
        if failure:
            absent = f" These could not be had: {', '.join(sorted(lacking))}." * bool(lacking)
            reason = failure.replace(str(self._copy), ".").rstrip(".")
            raise Unavailable(f"Its build failed: {reason}.{absent} Build it yourself, and name the result.")

    def _place(self, package: Path) -> Path:
        return self._copy / package.relative_to(self._workspace.root)

    def _build(self, package: Path) -> str | None:
        """Why it failed, if it did. A sibling's failure counts only through what it does to this build."""
        if package not in self._failures:
            self._failures[package] = None
            for sibling in local_packages(self._workspace, package).values():
                if build_scripts(read_manifest(sibling)) and sibling not in package.parents:
                    self._build(sibling)
            self._progress(f"Building {read_manifest(package).name}")
            self._failures[package] = self._run_steps(package)
        return self._failures[package]

    def _run_steps(self, package: Path) -> str | None:
        place, manifest = self._place(package), read_manifest(package)
        wanted, first_failure = missing_outputs(place, manifest), None
        for folder, script in _steps(self._workspace, package):
            failure = self._run(self._place(folder), script)
            if failure is None and not missing_outputs(place, manifest):
                return None
            first_failure = first_failure or failure
            if failure and not wanted:
                break
            # What a failed script leaves may be half done, and must not count for the next.
            for file in wanted if failure else ():
                if is_file(file) and file.parent.resolve().is_relative_to(self._copy):
                    file.unlink()
        absent = (os.path.relpath(file, place) for file in missing_outputs(place, manifest))
        return first_failure or f"no script of it makes {', '.join(absent)}"

    def _run(self, place: Path, script: str) -> str | None:
        for preload in (None, _UNCHECKED_TYPES):
            result = confined_npm(
                "run", "--", script, cwd=place, within=self._copy, sandbox=self._sandbox, preload=preload
            )
            if result.returncode == 0:
                return None
            if not _TYPE_ERROR.search(result.stdout + result.stderr):
                break
        return f'"{script}": {toolchain.failure_reason(result)}'

    def _pack(self, place: Path, tarball: Path) -> str | None:
        """Confined too, since the build may have left links to the user's files."""
        out = self._copy.with_name(f"{self._copy.name}-{tarball.parent.name}")
        out.mkdir()
        arguments = ("pack", "--ignore-scripts", "--workspaces=false", "--pack-destination", out, "--", place)
        result = confined_npm(*arguments, cwd=out, sandbox=self._sandbox, readable=self._copy)
        if result.returncode:
            return toolchain.failure_reason(result)
        shutil.copyfile(next(out.glob("*.tgz")), tarball)
        return None

    def _unbundled(self, place: Path, lacking: set[str]) -> str | None:
        """Some bundlers leave an import that they cannot resolve, which would be blamed on the plugin."""
        imports = rf"""(?:from|import|require)[\s(]*["']({"|".join(map(re.escape, lacking))})["'/]"""
        for file in _walk(place) if lacking and place.resolve() == place else ():
            is_new = not (self._workspace.root / file.relative_to(self._copy)).exists()
            is_made = is_new and file.suffix in (".js", ".mjs", ".cjs") and not file.is_symlink()
            if is_made and (found := re.search(imports, file.read_text("utf-8", "replace"))):
                return f"{file} still imports {found[1]}"
        return None


def _steps(workspace: Workspace, package: Path) -> list[tuple[Path, str]]:
    """The scripts that may build it, each with its folder: its own, else the root's."""
    for folder in (package, workspace.root):
        if is_file(folder / "package.json") and (scripts := build_scripts(read_manifest(folder))):
            return [(folder, script) for script in scripts]
    return []


def copy_checkout(root: Path, copy: Path) -> None:
    for file in _files_of(root):
        unlimited(copy / file).parent.mkdir(parents=True, exist_ok=True)
        if (root / file).is_symlink():
            (copy / file).symlink_to(os.path.relpath((root / file).resolve(), (root / file).parent))
        else:
            shutil.copy(unlimited(root / file), unlimited(copy / file))


def _files_of(root: Path) -> list[Path]:
    files = [file.relative_to(root) for file in islice(_walk(root), MAX_FILES + 1)]
    if len(files) > MAX_FILES:
        raise Unavailable(f"{root} has over {MAX_FILES} files to copy. Build it yourself.")
    return files


def _walk(root: Path) -> Iterator[Path]:
    """Its plain files, and the links that stay inside it."""
    queue = [root]
    for folder in queue:
        with suppress(PermissionError), os.scandir(folder) as entries:
            for entry in entries:
                if is_secret_file(entry.name) or _NOT_COPIED.fullmatch(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    queue.append(Path(entry))
                elif entry.is_file(follow_symlinks=False) or (
                    entry.is_symlink() and Path(os.path.realpath(entry)).is_relative_to(root)
                ):
                    yield Path(entry)
