"""`gate --plan`, from the request to a report that ends with a plan."""

import time

from msgspec import structs

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress, silent
from dshrig.checks.home.stored_conversation import RULE as CONVERSATIONS
from dshrig.checks.load import version_gate
from dshrig.gate.asking import Answer
from dshrig.gate.request import Request
from dshrig.hosts.releases import Catalogue
from dshrig.hosts.versions import npm_spelling, oldest_first
from dshrig.plugins.plugin import Plugin
from dshrig.reports.model import (
    Attempt,
    Finding,
    Plan,
    PlanStep,
    PluginChange,
    PluginResult,
    Report,
    Stopover,
    WayBack,
)
from dshrig.reports.wording import errors_first
from dshrig.upgrade import losses, steps
from dshrig.upgrade.gates import Gates, require_hosts
from dshrig.upgrade.registry import offer_for
from dshrig.upgrade.search import Choices, Search
from dshrig.upgrade.stopover import find_stopover

# How a row names the profile's patch and the home's.
_USER_PATCHES = ("profiles/", "$DSH_HOME/")


def run_plan(request: Request, progress: Progress = silent) -> Report:
    started = time.monotonic()
    if request.profile is None:
        raise InputError("--plan needs a profile to plan for. Add --profile NAME, such as --profile web.")
    if request.plugins:
        raise InputError(
            f"--plan is for a profile as installed. Leave out {request.plugins[0]}, or install it first."
        )
    profile = steps.addressed(request.profile)
    gates = Gates(request, progress)
    try:
        require_hosts(gates.first)
        plan = _plan(gates, profile)
        if gates.first.exit_code == 1:
            plan = structs.replace(plan, stopover=_stopover(gates, progress))
    except Unavailable as error:
        plan = Plan(outcome="unjudged", problem=str(error))
    seconds = round(time.monotonic() - started, 1)
    return structs.replace(gates.first, plan=plan, trials=gates.trials, reused=gates.reused, seconds=seconds)


def _plan(gates: Gates, profile: steps.Profile) -> Plan:
    first, answer = gates.first, gates.answer
    plugins = {plugin.name: plugin for plugin in (answer.results if answer else ())}
    manifests = {
        name: one.manifest for name, one in plugins.items() if one.manifest and name in profile.specs
    }
    search = Search(
        first, manifests, lambda name: offer_for(manifests[name], profile.specs[name], first.target)
    )
    choices, planned = search.settle(gates.changed)
    changes = _changes(search, choices, planned, first, answer) if answer else []
    entries = {name: _entries(plugin) for name, plugin in plugins.items()}
    to_mend = [
        PlanStep(kind="mend", subject=plugin.name, finding=error)
        for plugin in planned.plugins
        if plugin.name not in manifests
        for error in (*errors_first(plugin.errors), *_stranded(plugin, first))
    ]
    # A failing verdict may have no error on the target to show for it.
    is_unjudged = any(
        one.is_unjudged or (planned.fails(one) and one.name not in choices) for one in planned.plugins
    )
    return Plan(
        outcome="by-hand" if to_mend else "unjudged" if is_unjudged else "ready" if changes else "no-change",
        changes=changes,
        steps=[*steps.forward(profile, first.target, changes, entries), *to_mend],
        plugins=[structs.replace(one, screenshot=None) for one in planned.plugins],
        way_back=_way_back(
            first, planned, steps.backward(profile, str(first.baseline), first.target, changes)
        ),
    )


def _stranded(planned: PluginResult, first: Report) -> list[Finding]:
    """Without a plugin that the plan removes, a conversation may reopen on neither host."""
    known = [one.cause for plugin in first.plugins for one in plugin.findings if one.severity == "note"]
    notes = (one for one in planned.findings if (one.rule, one.severity) == (CONVERSATIONS.id, "note"))
    advice = "They need a plugin that the plan removes. Export them first."
    return [structs.replace(one, advice=advice) for one in notes if one.cause not in known]


def _changes(
    search: Search, choices: Choices, planned: Report, first: Report, answer: Answer
) -> list[PluginChange]:
    had = losses.on_baseline(first, answer)
    results = {one.name: one for one in planned.plugins}
    removed = {name for name, version in choices.items() if version is None}
    changes = []
    for plugin in (plugin for plugin in answer.results if plugin.name in choices):
        name, hunt = plugin.name, search.hunts[plugin.name]
        needed = {one.name for one in answer.conclusion.needs.company(plugin) - {plugin}}
        change = PluginChange(
            name=name,
            version=plugin.version,
            to=choices[name],
            exemption=_exemption(results[name]) if name in results else None,
            error=next(iter(search.faults(hunt.result) or hunt.result.errors), None),
            needs=sorted(needed & removed) if hunt.result.verdict == "broken" else [],
            published=len(hunt.offer.versions),
            tried=[Attempt(*one) for one in hunt.known.items() if one[0] != plugin.version],
            not_searched=hunt.offer.problem,
            lost=losses.lost(had[name], planned.plugins),
        )
        changes += [change] if change.exemption or change.to != change.version else []
    return changes


def _exemption(result: PluginResult) -> str | None:
    """The host may refuse a package that the plugin mounts, and not the plugin itself."""
    refusals = (one.remedy for one in result.errors if one.rule == version_gate.RULE.id)
    return next((remedy.name for remedy in refusals if remedy), None)


def _entries(plugin: Plugin) -> list[str]:
    return [f"{row.file}:{row.line}" for row in plugin.rows if row.file.startswith(_USER_PATCHES)]


def _way_back(first: Report, planned: Report, undoing: list[PlanStep]) -> WayBack:
    def errors(report: Report) -> set[tuple[str, str]]:
        return {
            (plugin.name, one.id)
            for plugin in report.plugins
            for one in plugin.findings
            if one.fails_on_baseline
        }

    blockers = sorted({name for name, _ in errors(planned) - errors(first)})
    works = False if blockers else None if any(one.verdict == "unknown" for one in planned.plugins) else True
    return WayBack(works=works, blockers=blockers, steps=undoing)


def _stopover(gates: Gates, progress: Progress) -> Stopover:
    ends = [npm_spelling(version or "") for version in (gates.first.baseline, gates.first.target)]
    if not (ends[0] and ends[1]):
        return Stopover(problem="The hosts have no place among the releases.")
    catalogue = Catalogue(progress)
    try:
        line = oldest_first({ends[0], ends[1], *(release.version for release in catalogue.releases())})
    except Unavailable as error:
        return Stopover(problem=f"The releases are not known: {error}")
    found = find_stopover(gates.first, line[line.index(ends[0]) + 1 : line.index(ends[1])], gates.on_release)
    problem = " ".join(f"Releases may be missing: {error}" for error in catalogue.failures.values())
    return structs.replace(found, problem=problem or None)
