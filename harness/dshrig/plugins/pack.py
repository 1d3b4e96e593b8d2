"""Turn folders and npm specs into the tarballs that a user would install."""

import json
from pathlib import Path

from dshrig import toolchain
from dshrig.errors import InputError
from dshrig.plugins.plugin import Unprepared
from dshrig.plugins.sources import Source

_NOT_ON_OFFER = ("E404", "ETARGET", "ENOVERSIONS", "EINVALIDTAGNAME")


def pack(sources: list[Source], folder: Path) -> dict[Source, Path | Unprepared]:
    tarballs: dict[Source, Path | Unprepared] = {
        source: Path(source.location) for source in sources if source.kind == "tarball"
    }
    tarballs |= _pack_together([source for source in sources if source not in tarballs], folder)
    return {source: tarballs[source] for source in sources}


def _pack_together(sources: list[Source], folder: Path) -> dict[Source, Path | Unprepared]:
    """One npm run packs twenty as fast as one. Only a failure needs them apart, to tell whose it is."""
    if not sources:
        return {}
    locations = [source.location for source in sources]
    result = toolchain.npm("pack", "--ignore-scripts", "--json", "--", *locations, cwd=folder)
    if result.returncode == 0:
        names = [entry["filename"] for entry in json.loads(result.stdout)]
        return {source: folder / name for source, name in zip(sources, names, strict=True)}
    if len(sources) > 1:
        return {source: _pack_together([source], folder)[source] for source in sources}
    (source,) = sources
    reason = toolchain.failure_reason(result)
    if source.kind == "directory":
        raise InputError(f"npm cannot pack {source.label}: {reason}. Repair its package.json.")
    if any(code in result.stderr for code in _NOT_ON_OFFER):
        raise InputError(f"{source.label} is no folder here, and npm does not offer it. Check the spelling.")
    return {source: Unprepared(source.label, "", f"It could not be downloaded: {reason}. Check the network.")}
