"""The plugins of a matrix, each packed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress, silent
from dshrig.config.apply import configured
from dshrig.config.model import Config
from dshrig.gate.needs import declared_needs
from dshrig.gate.request import Request
from dshrig.matrix.ranges import admitted
from dshrig.plugins.install import install_packed
from dshrig.plugins.pack import pack
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.requirements import requirements
from dshrig.plugins.sources import Source
from dshrig.plugins.tarball import content_digest
from dshrig.reports.matrix import Support
from dshrig.reports.sources import repository_folder

# About one real plugin in four spoils a shared trial, and each slows the others' calls down.
_LARGE_PER_BATCH = 6
# Of a tarball.
_LARGE_BYTES = 16 * 2**10


@dataclass(frozen=True, kw_only=True)
class Subject:
    name: str
    version: str
    # The folder that it was packed from.
    source: Path | None = None
    tarball: Path | None = None
    # Of the files in the tarball.
    digest: str = ""
    # As it is installed here, with its settings.
    plugin: Plugin | None = None
    # The other plugins that its manifest or its patch names.
    needs: frozenset[str] = frozenset()
    declared_in: str | None = None
    ranges: tuple[str, ...] = ()
    # Why it cannot run.
    problem: str | None = None


def subjects_of(
    sources: list[Source], request: Request, folder: Path, progress: Progress
) -> tuple[list[Subject], list[str]]:
    """The plugins in the user's order, and notes on the settings."""
    progress("Packing the plugins")
    packed = pack(sources, folder / "packed", request.allow_scripts, request.sandbox, request.build)
    tarballs = {source: one for source, one in packed.items() if isinstance(one, Path)}
    # A folder counts as its tarball, which is all that a worker gets. What was fetched stays a stranger's.
    shipped = {
        replace(source, kind="tarball") if source.kind == "directory" else source: one
        for source, one in packed.items()
    }
    found = install_packed(shipped, folder, request.allow_scripts, silent, request.sandbox, request.build)
    found, notes = configured(found, request.config)
    if request.config and len(found) > 1:
        require_owners(request.config)
    plugins = [one for one in found if isinstance(one, Plugin)]
    return [
        _subject(one, source, tarballs.get(source), plugins)
        for source, one in zip(packed, found, strict=True)
    ], notes


def batches(subjects: Sequence[Subject], most: int) -> Iterator[list[str]]:
    """The names of those that share their boots."""
    batch: list[str] = []
    load = 0
    for subject in subjects:
        batch.append(subject.name)
        load += min(subject.tarball.stat().st_size if subject.tarball else 0, _LARGE_BYTES)
        if len(batch) == most or load >= _LARGE_PER_BATCH * _LARGE_BYTES:
            yield batch
            batch, load = [], 0
    if batch:
        yield batch


def claims(subjects: Sequence[Subject], hosts: dict[str, str]) -> list[Support]:
    """What each plugin declares. `hosts` holds the name of each version."""
    versions = admitted(list(hosts), [subject.ranges for subject in subjects])
    return [
        Support(
            name=subject.name,
            version=subject.version,
            folder=repository_folder(subject.source) if subject.source else None,
            declared=" and ".join(subject.ranges) if subject.declared_in else None,
            declared_in=subject.declared_in,
            declared_on=[] if subject.problem else [hosts[version] for version in own],
        )
        for subject, own in zip(subjects, versions, strict=True)
    ]


def require_owners(config: Config) -> None:
    for call in config.scenarios:
        if not call.plugin:
            raise InputError(
                f"The {call.label} does not say whose it is, and a matrix runs each plugin apart. "
                'Add plugin = "NAME" to it.'
            )


def _subject(
    plugin: Plugin | Unprepared, source: Source, tarball: Path | None, plugins: list[Plugin]
) -> Subject:
    digest = content_digest(tarball) if tarball and isinstance(plugin, Plugin) else ""
    folder = Path(source.location) if source.kind == "directory" else None
    subject = Subject(name=plugin.name, version=plugin.version, source=folder, tarball=tarball, digest=digest)
    if isinstance(plugin, Unprepared):
        return replace(subject, problem=plugin.reason)
    declared_in, ranges = requirements(plugin.manifest) if plugin.manifest else (None, [])
    return replace(
        subject,
        plugin=plugin,
        needs=frozenset(other.name for other in declared_needs(plugin, plugins, optional_peers=False)),
        declared_in=declared_in,
        ranges=tuple(ranges),
    )
