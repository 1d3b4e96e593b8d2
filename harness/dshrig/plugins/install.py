"""Install packed plugins with the settings that DSH uses for a profile."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.plugins.closure import closure
from dshrig.plugins.pack import pack, registries_for
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import Plugin, Unprepared, read_plugin
from dshrig.plugins.pnpm import pnpm_install
from dshrig.plugins.publish import carried_file
from dshrig.plugins.recognise import require_plugin
from dshrig.plugins.scripts import confined_npm
from dshrig.plugins.sources import Source, check_identity, refuse_if_all_are, remote, unprepared
from dshrig.plugins.tarball import unpack
from dshrig.plugins.workspace import RUNTIME, dependencies
from dshrig.tools import toolchain

_Fetch = Callable[[Source, Path], Path | Unprepared]


@dataclass(frozen=True)
class _Packed:
    source: Source
    tarball: Path
    manifest: Manifest
    # A project that has the unpacked tarball in its node_modules.
    project: Path
    # By name, the tarballs of the dependencies that come from no registry.
    supplied: dict[str, Path] = field(default_factory=dict)


def install(
    sources: list[Source],
    folder: Path,
    allow_scripts: tuple[str, ...],
    progress: Progress,
    sandbox: bool = True,
    build: bool = False,
) -> list[Plugin | Unprepared]:
    if not sources:
        return []
    progress("Packing the plugins")
    tarballs = pack(sources, folder, allow_scripts, sandbox, build, progress)
    return install_packed(tarballs, folder, allow_scripts, progress, sandbox, build)


def install_packed(
    tarballs: Mapping[Source, Path | Unprepared],
    folder: Path,
    allow_scripts: tuple[str, ...],
    progress: Progress,
    sandbox: bool,
    build: bool,
) -> list[Plugin | Unprepared]:
    def fetch(library: Source, into: Path) -> Path | Unprepared:
        return pack([library], into, allow_scripts, sandbox, build, progress)[library]

    items = [
        _opened(source, tarball, folder / f"unpacked-{index}", fetch)
        if isinstance(tarball, Path)
        else tarball
        for index, (source, tarball) in enumerate(tarballs.items())
    ]
    packed = [item for item in items if isinstance(item, _Packed)]
    refuse_namesakes([item.manifest.name for item in packed])
    groups: dict[str, list[_Packed]] = {}
    for item in packed:
        # For the rest, installing is unpacking, and starting pnpm would take as long as a boot.
        if item.manifest.names(*RUNTIME) or item.manifest.name in allow_scripts:
            # No plugin has a say in where another's dependencies come from.
            groups.setdefault(str((registries_for(item.source), item.supplied)), []).append(item)
    projects: dict[str, Path | str] = {}
    for index, group in enumerate(groups.values()):
        projects |= _install_together(group, folder / f"installed-{index}", allow_scripts, sandbox, progress)
    subjects = [
        _read(item, projects.get(item.manifest.name, item.project)) if isinstance(item, _Packed) else item
        for item in items
    ]
    refuse_if_all_are(subjects)
    return subjects


def refuse_namesakes(names: list[str]) -> None:
    if repeated := next((name for name, count in Counter(names).items() if count > 1), None):
        raise InputError(
            f"Two of the plugins are named {repeated}. A profile holds only one: gate them apart."
        )


def _opened(source: Source, tarball: Path, project: Path, fetch: _Fetch) -> _Packed | Unprepared:
    try:
        item = _unpack(source, tarball, project)
    except InputError as error:
        return unprepared(source.label, "", error)
    try:
        return replace(item, supplied=_supplied(item, fetch))
    except (InputError, Unavailable) as error:
        return Unprepared(item.manifest.name, item.manifest.version, f"A dependency cannot be had. {error}")


def _supplied(item: _Packed, fetch: _Fetch) -> dict[str, Path]:
    """What it carries, and its git and URL dependencies, which pnpm would refuse or build unconfined."""
    found: dict[str, Path] = {}
    queue = [item.project / "node_modules" / item.manifest.name]
    for package in queue:
        manifest = read_manifest(package)
        for name, spec in dependencies(manifest, *RUNTIME).items():
            if name in found or name == item.manifest.name:
                continue
            into = item.project / f"library-{len(found)}"
            tarball: Path | Unprepared | None = next(
                filter(Path.is_file, (folder / carried_file(name) for folder in queue)), None
            )
            if spec.startswith("git+file:") and item.source.kind not in ("directory", "tarball"):
                raise InputError(f"{manifest.name} takes {name} from this machine's disk, as {spec}.")
            if spec.startswith(("workspace:", "catalog:")):
                raise InputError(
                    f"{manifest.name} was packed with {name} as {spec}. Name its folder instead."
                )
            if tarball is None and (library := remote(spec)):
                tarball = fetch(library, into)
            if isinstance(tarball, Unprepared):
                raise Unavailable(tarball.reason)
            if tarball:
                unpack(tarball, into / "content", name)
                found[name] = tarball
                queue.append(into / "content")
    return found


def _unpack(source: Source, tarball: Path, project: Path) -> _Packed:
    content = project / "package"
    unpack(tarball, content, source.label)
    try:
        manifest = read_manifest(content)
    except InputError as error:
        raise InputError(str(error).replace(str(content), source.label)) from error
    check_identity(manifest, source.label)
    require_plugin(content, source.label)
    destination = project / "node_modules" / manifest.name
    destination.parent.mkdir(parents=True)
    content.rename(destination)
    return _Packed(source, tarball, manifest, project)


def _install_together(
    packed: list[_Packed], root: Path, allow_scripts: tuple[str, ...], sandbox: bool, progress: Progress
) -> dict[str, Path | str]:
    """By plugin, the project that it is installed in, or why it could not be."""
    progress("Installing the plugins' dependencies")
    projects = {item.manifest.name: root / str(index) for index, item in enumerate(packed)}
    problem = _run_pnpm(packed, root, progress)
    if problem is None or len(packed) == 1:
        return {
            name: problem or _run_scripts(project, allow_scripts, sandbox) or project
            for name, project in projects.items()
        }
    found: dict[str, Path | str] = {}
    for index, item in enumerate(packed):
        found |= _install_together(
            [item], root.with_name(f"{root.name}-{index}"), allow_scripts, sandbox, progress
        )
    return found


def _run_pnpm(packed: list[_Packed], root: Path, progress: Progress) -> str | None:
    """One run, and a project for each plugin: in a shared one, a neighbour would decide what it gets."""

    def spec(tarball: Path, copy: Path) -> str:
        # pnpm tells a tarball by its extension, and takes two of one name for the same.
        copy.parent.mkdir(parents=True, exist_ok=True)
        return f"file:{shutil.copyfile(tarball, copy).as_posix()}"

    for index, item in enumerate(packed):
        needed = {item.manifest.name: spec(item.tarball, root / str(index) / f"{index}.tgz")}
        manifest = json.dumps({"private": True, "dependencies": needed})
        (root / str(index) / "package.json").write_text(manifest, "utf-8")
    libraries = enumerate(packed[0].supplied.items())
    settings = {
        "packages": ["*"],
        "sharedWorkspaceLockfile": False,
        "nodeLinker": "hoisted",
        "overrides": {
            name: spec(tarball, root / f"library-{index}.tgz") for index, (name, tarball) in libraries
        },
    }
    (root / "package.json").write_text('{"private": true}', "utf-8")
    try:
        result = pnpm_install(root, settings, registries_for(packed[0].source), progress)
    except Unavailable as error:
        return str(error)
    return toolchain.failure_reason(result) if result.returncode else None


def _run_scripts(project: Path, packages: tuple[str, ...], sandbox: bool) -> str | None:
    if not packages:
        return None
    try:
        result = confined_npm("rebuild", "--", *packages, cwd=project, sandbox=sandbox)
    except Unavailable as error:
        return str(error)
    return f"a script failed. {toolchain.failure_reason(result)}" if result.returncode else None


def _read(item: _Packed, project: Path | str) -> Plugin | Unprepared:
    name = item.manifest.name
    if isinstance(project, str):
        advice = "Check the network, and that every dependency is published."
        return Unprepared(
            name, item.manifest.version, f"It could not be installed: {project.rstrip('.')}. {advice}"
        )
    source = Path(item.source.location) if item.source.kind == "directory" else None
    try:
        plugin = read_plugin(name, closure(name, project), source)
    except InputError as error:
        return unprepared(name, item.manifest.version, error)
    if plugin.bundles:
        return plugin
    row = PatchRow(f"dshrig-{name}", name, True, "package.json", 1, {}, False)
    overlay = f"- {json.dumps({'insert': [{'id': row.id, 'name': name}]})}\n"
    return replace(plugin, rows=(row,), overlay=overlay, lacks_bundle=True)
