from pathlib import Path

import msgspec

from dshrig.base.errors import Unavailable
from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.checks.planning import Omitted, Run
from dshrig.checks.tripwires.result import NAME, Removed
from dshrig.diff.hosts import removed_members
from dshrig.diff.observe import booted_surface
from dshrig.hosts.host import Host
from dshrig.hosts.store import DERIVED
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import split_specifier
from dshrig.javascript.resolve import package_file
from dshrig.storage.cache import cached_value
from dshrig.storage.identity import code_digest, digest
from dshrig.trial.stage import Stage

_HERE = Path(__file__).resolve().parent


def plan(run: Run, host: Host) -> Stage | Omitted | None:
    if not run.baseline or host.fingerprint == run.baseline.fingerprint:
        return None
    try:
        watched = _watched(run.baseline, host, run.progress)
    except Unavailable as error:
        return Omitted(NAME, str(error), frozenset(run.plugins))
    files = {module: _file_of(module, host) for module in {one.module for one in watched if one.module}}
    settings = {
        "watched": msgspec.to_builtins(watched),
        "modules": {module: file.as_uri() for module, file in files.items() if file},
    }
    return Stage(name=NAME, order=0, module=_HERE / "stage.mjs", settings=settings)


def _watched(baseline: Host, target: Host, progress: Progress) -> list[Removed]:
    name = f"{DERIVED}/{target.fingerprint}/removed-{digest(baseline.fingerprint, code_digest())[:16]}"
    return cached_value(name, list[Removed], lambda: _removed(baseline, target, progress), progress)


def _removed(baseline: Host, target: Host, progress: Progress) -> list[Removed]:
    parallel_map(lambda host: booted_surface(host, progress), (baseline, target))
    return [
        Removed(
            name=change.name,
            owner=change.owner,
            module=change.module,
            member=change.member,
            static=change.static,
            private=change.private,
            successors=change.successors,
        )
        for change in removed_members(baseline, target, progress)
        # These run in the browser.
        if split_specifier(change.module)[1] != "./client"
    ]


def _file_of(module: str, host: Host) -> Path | None:
    name, subpath = split_specifier(module)
    directory = host.packages[name].directory
    return package_file(directory, read_manifest(directory), subpath)
