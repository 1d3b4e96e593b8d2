"""What the user has on the baseline, and will not have after the plan."""

from msgspec import structs

from dshrig.checks.registry import surfaces
from dshrig.gate.asking import Answer
from dshrig.reports.model import PluginResult, Report
from dshrig.reports.patch_values import without_patch_values

Inventory = dict[str, list[str]]
# How a plugin does its work, and nothing that a user would miss by name.
_UNSEEN = ("listener", "timer")


def on_baseline(report: Report, answer: Answer) -> dict[str, Inventory]:
    """By plugin."""
    results = []
    for plugin, result in answer.results.items():
        case = answer.conclusion.standings[plugin][0].case
        given = [(one.kind, one.name) for one in case.contributions]
        given += [(one.kind, one.name) for one in surfaces(case)]
        pairs = {(kind, name) for kind, name in given if kind not in _UNSEEN}
        had = {kind: sorted(name for its, name in pairs if its == kind) for kind, _ in sorted(pairs)}
        results.append(structs.replace(result, contributions=had))
    hidden = without_patch_values(structs.replace(report, plugins=results), answer.results.keys())
    return {one.name: one.contributions for one in hidden.plugins}


def lost(had: Inventory, planned: list[PluginResult]) -> Inventory:
    """What any plugin of the planned profile gives is not lost."""
    kept = {(one.kind, one.name) for plugin in planned for one in plugin.surfaces}
    kept |= {(kind, name) for one in planned for kind, names in one.contributions.items() for name in names}
    gone = {kind: [name for name in names if (kind, name) not in kept] for kind, names in had.items()}
    return {kind: names for kind, names in gone.items() if names}
