"""Install packed plugins with the settings that DSH uses for a profile."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.plugins.closure import closure, keep_versions_apart
from dshrig.plugins.pack import pack
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import Plugin, Unprepared, read_plugin
from dshrig.plugins.recognise import require_plugin
from dshrig.plugins.scripts import confined_npm
from dshrig.plugins.sources import Source, check_identity
from dshrig.plugins.tarball import unpack
from dshrig.tools import toolchain


@dataclass(frozen=True)
class _Packed:
    source: Source
    tarball: Path
    manifest: Manifest
    # A project that has the unpacked tarball in its node_modules.
    project: Path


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
    items = [
        _unpack(source, tarball, folder / f"unpacked-{index}") if isinstance(tarball, Path) else tarball
        for index, (source, tarball) in enumerate(
            pack(sources, folder, allow_scripts, sandbox, build).items()
        )
    ]
    packed = [item for item in items if isinstance(item, _Packed)]
    refuse_namesakes([item.manifest.name for item in packed])
    # For the rest, installing is unpacking, and starting pnpm would take as long as a boot.
    needy = [
        item
        for item in packed
        if item.manifest.names("dependencies", "optionalDependencies") or item.manifest.name in allow_scripts
    ]
    projects = _install_together(needy, folder / "installed", allow_scripts, sandbox, progress)
    return keep_versions_apart(
        [
            _read(item, projects.get(item.manifest.name, item.project)) if isinstance(item, _Packed) else item
            for item in items
        ]
    )


def refuse_namesakes(names: list[str]) -> None:
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(
            f"Two of the plugins are named {repeated}. A profile holds only one: gate them apart."
        )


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
    packed: list[_Packed], project: Path, allow_scripts: tuple[str, ...], sandbox: bool, progress: Progress
) -> dict[str, Path | str]:
    """By plugin, the project that it is installed in, or why it could not be."""
    if not packed:
        return {}
    progress("Installing the plugins' dependencies")
    problem = _run_pnpm(packed, project, progress) or _run_scripts(project, allow_scripts, sandbox)
    if problem is None or len(packed) == 1:
        return {item.manifest.name: problem or project for item in packed}
    projects: dict[str, Path | str] = {}
    for index, item in enumerate(packed):
        projects |= _install_together(
            [item], project.with_name(f"installed-{index}"), allow_scripts, sandbox, progress
        )
    return projects


def _run_pnpm(packed: list[_Packed], project: Path, progress: Progress) -> str | None:
    project.mkdir()
    dependencies = {}
    for index, item in enumerate(packed):
        # pnpm tells a tarball by its extension.
        shutil.copyfile(item.tarball, project / f"{index}.tgz")
        dependencies[item.manifest.name] = f"file:{index}.tgz"
    settings = {
        "packages": ["."],
        "nodeLinker": "hoisted",
        "autoInstallPeers": False,
        "strictDepBuilds": False,
        # A build kept in the store would stand in for the script, in this run or a later one.
        "sideEffectsCache": False,
    }
    (project / "package.json").write_text(
        json.dumps({"private": True, "dependencies": dependencies}), "utf-8"
    )
    (project / "pnpm-workspace.yaml").write_text(json.dumps(settings), "utf-8")
    # Only the command line outranks a user's own settings that would let every script run.
    command = ("install", "--ignore-scripts", "--config.dangerously-allow-all-builds=false")
    try:
        result = toolchain.pnpm(*command, cwd=project, progress=progress)
        # What an earlier run downloaded still serves when the registry is out of reach.
        if result.returncode and toolchain.pnpm(*command, "--offline", cwd=project).returncode:
            return toolchain.failure_reason(result)
    except Unavailable as error:
        return str(error)
    return None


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
    plugin = read_plugin(name, closure(name, project), source)
    if plugin.bundles:
        return plugin
    row = PatchRow(f"dshrig-{name}", name, True, "package.json", 1, {}, False)
    overlay = f"- {json.dumps({'insert': [{'id': row.id, 'name': name}]})}\n"
    return replace(plugin, rows=(row,), overlay=overlay, lacks_bundle=True)
