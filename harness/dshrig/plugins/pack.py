"""Turn each source into the tarball that a user would install."""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

import msgspec

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.long_paths import unlimited
from dshrig.base.progress import Progress, silent
from dshrig.inputs.manifest import read_manifest
from dshrig.plugins import outputs
from dshrig.plugins.build import Workshop, is_buildable
from dshrig.plugins.packlist import PackedFile, Survey, remember, repack, survey
from dshrig.plugins.plugin import Unprepared
from dshrig.plugins.publish import local_libraries, published
from dshrig.plugins.scripts import confined_npm, require_confinement
from dshrig.plugins.secrets import SECRET_FILES
from dshrig.plugins.sources import Refused, Source, refuse_if_all_are, unprepared
from dshrig.plugins.workspace import Workspace, workspace_of
from dshrig.storage.identity import digest
from dshrig.tools import npmrc, toolchain

_NOT_ON_OFFER = ("E404", "ETARGET", "ENOVERSIONS", "EINVALIDTAGNAME")
# npm takes some URLs for repositories, and would run their scripts.
_PACK = ("pack", "--ignore-scripts", "--git=dshrig-runs-no-git-here", "--json", "--")

_Failure = InputError | Unavailable


class _Packed(msgspec.Struct):
    filename: str
    files: list[PackedFile]


@dataclass(frozen=True)
class _Checkout:
    """A plugin's folder, with the libraries on this disk that it needs."""

    package: Path
    workspace: Workspace
    libraries: dict[str, Path]
    # Those of all these folders that are to be built.
    unbuilt: list[Path]

    @property
    def folders(self) -> list[Path]:
        return [self.package, *filter(Path.is_dir, self.libraries.values())]


def pack(
    sources: list[Source],
    folder: Path,
    allow_scripts: tuple[str, ...],
    sandbox: bool = True,
    build: bool = False,
    progress: Progress = silent,
) -> dict[Source, Path | Unprepared]:
    if allow_scripts and sandbox:
        require_confinement("--allow-scripts")
    folder.mkdir(exist_ok=True)
    checkouts: dict[Source, _Checkout] = {}
    results: dict[Source, Path | Unprepared] = {one: one.problem for one in sources if one.problem}
    for preset in (source for source in sources if source.kind == "preset"):
        results[preset] = Refused(preset.label, "", f"{preset.label} is an agent preset. Use gate or check.")
    known: dict[Path, Workspace] = {}
    for source in (source for source in sources if source.is_folder):
        try:
            checkouts[source] = _checkout(source, known, allow_scripts, build)
        except (InputError, Unavailable) as error:
            results[source] = _unprepared(source, error)
    made = _build(checkouts, folder, sandbox, progress)
    wanted = {source.location: source.label for source in sources if source.kind in ("npm", "url")}
    wanted |= {str(path): str(path) for one in checkouts.values() for path in one.folders}
    made |= _pack_all({key: wanted[key] for key in wanted if key not in made}, folder, allow_scripts, sandbox)
    for source in (source for source in sources if source not in results):
        try:
            if source in checkouts:
                results[source] = _standalone(checkouts[source], made, folder)
            else:
                is_given = source.kind == "tarball"
                results[source] = Path(source.location) if is_given else _had(made[source.location])
        except (InputError, Unavailable) as error:
            results[source] = _unprepared(source, error)
    refuse_if_all_are(results.values())
    return {source: results[source] for source in sources}


def registries_for(source: Source) -> dict[str, str]:
    """A fetched repository has no say in where packages come from, as with `dsh plugin add`."""
    if source.kind != "directory":
        return npmrc.registry_settings()
    package = Path(source.location)
    return npmrc.registry_settings(workspace_of(package, source.top, {}).root, package)


def _unprepared(source: Source, error: _Failure) -> Unprepared:
    manifest = read_manifest(Path(source.location)) if source.is_folder else None
    return unprepared(
        manifest.name if manifest else source.label, manifest.version if manifest else "", error
    )


def _had(outcome: Path | _Failure) -> Path:
    if isinstance(outcome, Path):
        return outcome
    raise outcome


def _checkout(
    source: Source, known: dict[Path, Workspace], allow_scripts: tuple[str, ...], build: bool
) -> _Checkout:
    package = Path(source.location)
    workspace = workspace_of(package, source.top, known)
    libraries = local_libraries(workspace, package, source.top if source.kind == "git" else None)
    checkout = _Checkout(package, workspace, libraries, [])
    for folder in checkout.folders:
        manifest = read_manifest(folder)
        missing = outputs.missing_outputs(folder, manifest)
        if outputs.build_scripts(manifest):
            missing += outputs.missing_folders(folder, manifest)
        is_stale = build and source.kind == "directory" and outputs.may_be_stale(folder, manifest)
        if not (missing or is_stale):
            continue
        lack = (
            f"{manifest.name} is not built: {os.path.relpath((*missing, folder)[0], folder)} does not exist"
        )
        if not (folder.is_relative_to(workspace.root) and is_buildable(workspace, folder)):
            if outputs.entry(folder, manifest) in missing:
                raise InputError(f"{lack}. Build it, or correct the path.")
        elif build:
            checkout.unbuilt.append(folder)
        elif not _may_prepare(folder, allow_scripts):
            raise Unavailable(f"{lack}. Run its build first, or gate it with --build.")
    return checkout


def _build(
    checkouts: dict[Source, _Checkout], folder: Path, sandbox: bool, progress: Progress
) -> dict[str, Path | _Failure]:
    groups: dict[Path, list[Source]] = {}
    for source, checkout in checkouts.items():
        if checkout.unbuilt:
            groups.setdefault(checkout.workspace.root, []).append(source)
    made: dict[str, Path | _Failure] = {}
    for group in groups.values():
        packages = list(dict.fromkeys(path for source in group for path in checkouts[source].unbuilt))
        workspace, registries = checkouts[group[0]].workspace, registries_for(group[0])
        workshop = Workshop(workspace, packages, _new_folder(folder), registries, sandbox, progress)
        for package in packages:
            try:
                made[str(package)] = workshop.tarball(package)
            except (InputError, Unavailable) as error:
                made[str(package)] = error
            except OSError as error:
                made[str(package)] = Unavailable(f"It cannot be copied for its build: {error}.")
    return made


def _standalone(checkout: _Checkout, made: dict[str, Path | _Failure], folder: Path) -> Path:
    def finished(package: Path, libraries: dict[str, Path]) -> Path:
        destination = folder / f"published-{digest(str(checkout.package), str(package))}.tgz"
        return published(_had(made[str(package)]), checkout.workspace, package, libraries, destination)

    libraries = {name: finished(one, {}) if one.is_dir() else one for name, one in checkout.libraries.items()}
    return finished(checkout.package, libraries)


def _new_folder(parent: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))


def _pack_all(
    labels: dict[str, str], folder: Path, allow_scripts: tuple[str, ...], sandbox: bool
) -> dict[str, Path | _Failure]:
    """`labels` has the folders, npm specs and URLs to pack, each with what to call it."""
    made: dict[str, Path | _Failure] = {}
    surveys: dict[str, Survey] = {}
    for index, location in enumerate(labels):
        if not (package := Path(location)).is_absolute():
            continue
        if _may_prepare(package, allow_scripts):
            made[location] = _pack_with_scripts(package, _new_folder(folder), sandbox)
        elif found := survey(Path(_npm_argument(location))):
            surveys[location] = found
            # npm's own names hold a version, so none of them is this one.
            if repack(found, tarball := folder / f"{index}-repacked.tgz"):
                made[location] = tarball
    return made | _pack_together({key: labels[key] for key in labels if key not in made}, folder, surveys)


def _npm_argument(location: str) -> str:
    path = Path(location)
    return str(outputs.publish_folder(path, read_manifest(path))) if path.is_absolute() else location


def _may_prepare(package: Path, allow_scripts: tuple[str, ...]) -> bool:
    manifest = read_manifest(package)
    return manifest.name in allow_scripts and bool({"prepack", "prepare"} & {*manifest.names("scripts")})


def _pack_with_scripts(package: Path, folder: Path, sandbox: bool) -> Path | _Failure:
    """Scripts write where they run, so they get a copy of the user's folder."""
    copy = folder / "copy"
    left_out = shutil.ignore_patterns(*SECRET_FILES)
    shutil.copytree(unlimited(package), unlimited(copy), symlinks=True, ignore=left_out)
    try:
        result = confined_npm("pack", "--pack-destination", folder, cwd=copy, within=folder, sandbox=sandbox)
    except Unavailable as error:
        return error
    if result.returncode:
        return InputError(
            f"A script of {package} failed while packing: {toolchain.failure_reason(result)}. "
            "Add --build, or run `npm pack` in its folder and name the tarball instead."
        )
    return next(folder.glob("*.tgz"))


def _pack_together(
    labels: dict[str, str], parent: Path, surveys: dict[str, Survey]
) -> dict[str, Path | _Failure]:
    """One npm run packs twenty as fast as one. Only a failure needs them apart, to tell whose it is."""
    if not labels:
        return {}
    folder = _new_folder(parent)
    try:
        with npmrc.empty_project(folder):
            result = toolchain.npm(*_PACK, *map(_npm_argument, labels), cwd=folder)
    except Unavailable as error:
        result = CompletedProcess((), 1, "", str(error))
    if result.returncode == 0:
        packed = dict(zip(labels, msgspec.convert(json.loads(result.stdout), list[_Packed]), strict=True))
        # `@a/b` and `a-b` get the same file name.
        if len({one.filename.lower() for one in packed.values()}) == len(labels):
            remember([(surveys[key], one.files) for key, one in packed.items() if key in surveys])
            return {key: folder / one.filename for key, one in packed.items()}
    if len(labels) > 1:
        return {key: _pack_together({key: label}, parent, surveys)[key] for key, label in labels.items()}
    ((location, label),) = labels.items()
    reason = toolchain.failure_reason(result)
    failure: _Failure = Unavailable(f"It could not be downloaded: {reason}. Check the network.")
    if Path(location).is_absolute():
        failure = InputError(f"npm cannot pack {label}: {reason}. Repair its package.json.")
    elif "://" in location and any(code in result.stderr for code in ("E404", "TAR_", "ENOENT")):
        failure = InputError(f"{label} gives no package's tarball: {reason}. Check the address.")
    elif any(code in result.stderr for code in _NOT_ON_OFFER):
        failure = InputError(f"{label} is no folder here, and npm does not offer it. Check the spelling.")
    return {location: failure}
