"""Which app a plugin is made for, where no profile says so."""

from collections.abc import Callable, Collection, Iterable, Sequence

from dshrig.checks.case import Case
from dshrig.gate.plan import Conclusion
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.reading import mentions
from dshrig.trial.app import APPS, BASE, WEB, App
from dshrig.trial.observation import Observation, Row

_WEB_PACKAGES = ("@deepseek-ai/dsh-web-app", "@deepseek-ai/dsh-host-", "@deepseek-ai/dsh-client-")

# What the hosts show in an app with no plugin.
_Empty = Callable[[App], Iterable[Observation]]


def declared_app(plugin: Plugin) -> App:
    names = plugin.manifest.names("peerDependencies", "dependencies") if plugin.manifest else []
    if plugin.has_browser_half or any(name.startswith(_WEB_PACKAGES) for name in names):
        return WEB
    return next((app for app in APPS if app is not BASE and app.bundles[-1] in names), WEB)


def moves(
    tried: Sequence[tuple[App, Collection[Plugin], Conclusion]], unplaced: set[Plugin], empty: _Empty
) -> dict[Plugin, App]:
    """The plugins that another app suits better, and those that must follow one of them."""
    moved = {
        plugin: better
        for app, plugins, conclusion in tried
        for plugin in unplaced.intersection(plugins)
        if (better := better_app(app, [one.case for one in conclusion.standings[plugin]], empty)) != app
    }
    for _, plugins, conclusion in tried:
        for plugin in (one for one in plugins if not one.has_browser_half):
            if needed := [one for one in moved if one in conclusion.needs.company(plugin)]:
                moved.setdefault(plugin, moved[needed[0]])
    return moved


def better_app(tried: App, cases: Sequence[Case], empty: _Empty) -> App:
    """The one that leaves it the least to lack, on the host that suits it best.

    What only one of the hosts has is no reason to change the app: that is a fault for the rules to report.
    """
    plugin = cases[0].plugin
    given = {added.name for case in cases for added in case.seen.accepted if case.boot.owner(added)}
    services = {name for case in cases for row in case.rows for name in row.inject} - given
    inserted = {row for case in cases for other in case.boot.plugins for row in other.inserted_ids}
    patched = {row.id for row in plugin.rows if row.id} - inserted

    def lacks(seen: Observation) -> int:
        return len(services - seen.services) + len(patched - {row.id for row in seen.rows})

    def clashes(seen: Observation) -> int:
        return len(plugin.inserted_ids & {row.id for row in seen.rows})

    def misfit(controls: Iterable[Observation]) -> int:
        return min((lacks(seen) + clashes(seen) for seen in controls), default=len(services | patched) + 1)

    if plugin.has_browser_half:
        return tried
    controls = [case.boot.control.seen for case in cases]
    stopped = all(case.seen.ending != "ready" or not case.rows for case in cases)
    # One that never came to run has stopped the host for a reason of its own.
    stopped &= not all(any(map(_never_ran, case.rows)) for case in cases)
    # Any other plugin that takes a row id of the web app is at fault, and must not pass elsewhere.
    if (stopped or any(map(clashes, controls))) and _runs_the_show(plugin):
        return BASE if misfit(empty(BASE)) <= misfit(controls) else tried
    if not min(map(lacks, controls)):
        return tried
    others = (app for app in APPS if app not in (tried, BASE))
    best = min(others, key=lambda app: misfit(empty(app)))
    return best if misfit(empty(best)) < min(map(lacks, controls)) else tried


def _never_ran(row: Row) -> bool:
    return row.state == "pending" or row.stage == "import"


def _runs_the_show(plugin: Plugin) -> bool:
    """An app takes the command line or the standard input for itself."""
    return any(mentions(plugin, word) for word in ("cmdlineArgs", "process.stdin"))
