"""The hosts of a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.checks.wording import listed
from dshrig.gate.summary import host_summary
from dshrig.hosts.engines import UnfitNode, operator_notes
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.hosts.releases import Catalogue
from dshrig.hosts.spec import release_meant
from dshrig.hosts.versions import oldest_first
from dshrig.matrix import ties
from dshrig.matrix.ranges import version_of
from dshrig.reports.model import HostSummary
from dshrig.trial.control import control_of

ALL = "all"


@dataclass(frozen=True)
class Column:
    summary: HostSummary
    host: Host | None
    # Its packages, services and rows.
    offers: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def version(self) -> str | None:
        return self.summary.version or version_of(self.summary.requested)

    @property
    def spec(self) -> str:
        """Names this very build, where a tag or a bare version could be another on a worker."""
        is_release = self.host and release_meant(self.summary.requested)
        return f"{self.summary.source}:{self.name}" if is_release else self.summary.requested


def columns_of(
    specs: Sequence[str], progress: Progress, sandbox: bool = True
) -> tuple[list[Column], list[str]]:
    """The hosts, oldest first, and notes on them."""
    named = [_column(spec, progress, sandbox) for spec in dict.fromkeys(specs) if spec.lower() != ALL]
    columns: dict[str, Column] = {}
    for column in named:
        twin = columns.setdefault(column.version or column.name, column)
        if twin.host and column.host and twin.host.fingerprint != column.host.fingerprint:
            raise InputError(
                f"{twin.summary.requested} and {column.summary.requested} are two builds of one version. "
                "A matrix has one host for each: compare these two with `dshrig gate`."
            )
    notes = []
    if any(spec.lower() == ALL for spec in specs):
        catalogue = Catalogue(progress)
        catalogue.require_current(ALL)
        releases = [release.version for release in catalogue.releases() if release.version not in columns]
        offered = {version: _column(version, progress, sandbox) for version in releases}
        unfit = [version for version, one in offered.items() if one.host and not one.host.runs_profiles]
        columns |= {version: column for version, column in offered.items() if version not in unfit}
        notes += [f"Left out, as they cannot run plugins: {listed(unfit)}."] if unfit else []
    order = oldest_first(column.version for column in columns.values() if column.version)
    ordered = [columns[name] for name in dict.fromkeys([*order, *columns])]
    return ordered, [*notes, *operator_notes(column.host for column in ordered if column.host)]


def _column(spec: str, progress: Progress, sandbox: bool) -> Column:
    host = None
    try:
        host = obtain(spec, progress)
        control = control_of(host, progress, sandbox)
        offers = {*host.packages, *control.seen.services}
        offers |= {ties.row(name) for row in control.seen.rows for name in row.rows}
        return Column(host_summary("target", spec, host, control, None), host, frozenset(offers))
    except Unavailable as error:
        host = error.host if isinstance(error, UnfitNode) else host
        return Column(host_summary("target", spec, host, None, str(error)), host)
