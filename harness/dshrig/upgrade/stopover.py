"""The newest release short of the target that needs no change."""

from collections.abc import Callable, Sequence

from dshrig.reports.model import Attempt, Outcome, PluginResult, Report, Stopover
from dshrig.upgrade.probing import first_working

_BLIND_TRIES = 4
# These faults show as a plugin starts, and mostly on every release since the one that brought them.
_AT_START = ("import-failed", "pending-inject", "apply-failed")

# Gates the profile on a release: all of it, or the one plugin that is named.
ReleaseGate = Callable[[str, str | None], Report]


def find_stopover(first: Report, between: Sequence[str], gate: ReleaseGate) -> Stopover:
    """`between` is oldest first."""
    known: dict[str, Outcome] = {}
    reports: dict[str, Report] = {}
    witness = _witness(first)
    while (release := first_working(between[::-1], known, _BLIND_TRIES)) and release not in known:
        # One plugin that still fails rules a release out, at a fraction of the cost.
        report = gate(release, witness) if witness else None
        if report is None or not (_has_problem(report) or _witness(report)):
            report = reports[release] = gate(release, None)
            witness = _witness(report) or witness
        known[release] = (
            "unavailable" if _has_problem(report) else "fails" if report.exit_code == 1 else "works"
        )
    return Stopover(
        version=release,
        unjudged=[one.name for one in reports[release].plugins if one.is_unjudged] if release else [],
        between=len(between),
        tried=[Attempt(one, known[one]) for one in reversed(between) if one in known],
    )


def _has_problem(report: Report) -> bool:
    return any(host.problem for host in report.hosts)


def _witness(report: Report) -> str | None:
    def rank(plugin: PluginResult) -> tuple[int, int]:
        places = [_AT_START.index(one.rule) for one in plugin.errors if one.rule in _AT_START]
        return min(places, default=len(_AT_START)), -len(plugin.errors)

    failing = [plugin for plugin in report.plugins if plugin.verdict in ("regressed", "refused")]
    return min(failing, key=rank).name if failing else None
