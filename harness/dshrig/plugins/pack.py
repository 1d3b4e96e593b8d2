"""Turn folders and npm specs into the tarballs that a user would install."""

import json
import shutil
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.base.long_paths import unlimited
from dshrig.inputs.manifest import read_manifest
from dshrig.plugins.packlist import PackedFile, Survey, remember, repack, survey
from dshrig.plugins.plugin import Unprepared
from dshrig.plugins.scripts import confined_npm, require_confinement
from dshrig.plugins.secrets import SECRET_FILES
from dshrig.plugins.sources import Source
from dshrig.tools import toolchain

_NOT_ON_OFFER = ("E404", "ETARGET", "ENOVERSIONS", "EINVALIDTAGNAME")


class _Packed(msgspec.Struct):
    filename: str
    files: list[PackedFile]


def pack(
    sources: list[Source],
    folder: Path,
    allow_scripts: tuple[str, ...],
    sandbox: bool = True,
    build: bool = False,
) -> dict[Source, Path | Unprepared]:
    if allow_scripts and sandbox:
        require_confinement()
    tarballs: dict[Source, Path | Unprepared] = {
        source: Path(source.location) for source in sources if source.kind == "tarball"
    }
    folder.mkdir(exist_ok=True)
    surveys: dict[Source, Survey] = {}
    for index, source in enumerate(sources):
        if source.kind != "directory":
            continue
        if _may_prepare(Path(source.location), allow_scripts):
            tarballs[source] = _pack_with_scripts(source, folder / f"prepared-{index}", sandbox)
        elif found := survey(Path(source.location)):
            surveys[source] = found
            # npm's own names hold a version, so none of them is this one.
            if repack(found, tarball := folder / f"{index}-repacked.tgz"):
                tarballs[source] = tarball
    tarballs |= _pack_together([source for source in sources if source not in tarballs], folder, surveys)
    return {source: tarballs[source] for source in sources}


def _may_prepare(package: Path, allow_scripts: tuple[str, ...]) -> bool:
    manifest = read_manifest(package)
    return manifest.name in allow_scripts and bool({"prepack", "prepare"} & {*manifest.names("scripts")})


def _pack_with_scripts(source: Source, folder: Path, sandbox: bool) -> Path:
    """Scripts write where they run, so they get a copy of the user's folder."""
    copy = folder / "copy"
    original = unlimited(Path(source.location))
    shutil.copytree(original, unlimited(copy), symlinks=True, ignore=shutil.ignore_patterns(*SECRET_FILES))
    result = confined_npm("pack", "--pack-destination", folder, cwd=copy, within=folder, sandbox=sandbox)
    if result.returncode:
        raise InputError(
            f"A script of {source.label} failed while packing: {toolchain.failure_reason(result)}. "
            "Run `npm pack` in its folder, and name the tarball instead."
        )
    return next(folder.glob("*.tgz"))


def _pack_together(
    sources: list[Source], folder: Path, surveys: dict[Source, Survey]
) -> dict[Source, Path | Unprepared]:
    """One npm run packs twenty as fast as one. Only a failure needs them apart, to tell whose it is."""
    if not sources:
        return {}
    folder.mkdir(exist_ok=True)
    locations = [source.location for source in sources]
    result = toolchain.npm("pack", "--ignore-scripts", "--json", "--", *locations, cwd=folder)
    if result.returncode == 0:
        packed = msgspec.convert(json.loads(result.stdout), list[_Packed])
        names = [one.filename for one in packed]
        # `@a/b` and `a-b` get the same file name.
        if len({name.lower() for name in names}) == len(sources):
            pairs = zip(sources, packed, strict=True)
            remember([(surveys[source], one.files) for source, one in pairs if source in surveys])
            return {source: folder / name for source, name in zip(sources, names, strict=True)}
    if len(sources) > 1:
        return {
            source: _pack_together([source], folder / f"packed-{index}", surveys)[source]
            for index, source in enumerate(sources)
        }
    (source,) = sources
    reason = toolchain.failure_reason(result)
    if source.kind == "directory":
        raise InputError(f"npm cannot pack {source.label}: {reason}. Repair its package.json.")
    if any(code in result.stderr for code in _NOT_ON_OFFER):
        raise InputError(f"{source.label} is no folder here, and npm does not offer it. Check the spelling.")
    return {source: Unprepared(source.label, "", f"It could not be downloaded: {reason}. Check the network.")}
