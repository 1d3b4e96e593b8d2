"""A scenario that did not run is never a pass."""

from collections.abc import Iterator
from dataclasses import replace

from dshrig.checks.scenarios.answers import answers_of, is_own
from dshrig.checks.scenarios.result import all_answers
from dshrig.config.model import Call, Config
from dshrig.config.table import suggestion
from dshrig.gate.sighting import Sighting, Sightings
from dshrig.plugins.plugin import Plugin


def with_gaps(before: Sightings, after: Sightings, config: Config) -> Sightings:
    doubts: dict[Plugin, str] = {}
    for plugin, doubt in (*_cut_short(before, after), *_unclaimed(before, after, config)):
        doubts.setdefault(plugin, doubt)
    return {plugin: replace(seen, doubt=seen.doubt or doubts.get(plugin)) for plugin, seen in after.items()}


def _cut_short(before: Sightings, after: Sightings) -> Iterator[tuple[Plugin, str]]:
    for plugin, seen in (*before.items(), *after.items()):
        for answer in all_answers(seen.case.seen):
            if answer.skipped and is_own(seen.case, answer):
                yield (
                    plugin,
                    f"The {answer.call.label} did not run on {seen.case.host_name}: {answer.skipped}",
                )
    for plugin, seen in before.items():
        target = after[plugin]
        answered = answers_of(target.case)
        for answer in answers_of(seen.case).values():
            # A fault, such as a lost tool, says more about the cause.
            if answer.call.id not in answered and not target.faults:
                yield plugin, f"The {answer.call.label} could not run on {target.case.host_name}."


def _unclaimed(before: Sightings, after: Sightings, config: Config) -> Iterator[tuple[Plugin, str]]:
    sightings = [*before.values(), *after.values()]
    claimed = {
        answer.call.id
        for seen in sightings
        for answer in all_answers(seen.case.seen)
        if is_own(seen.case, answer)
    }
    # One that never started may be the one that has it.
    unstarted = [
        plugin
        for plugin in after
        if not any(_started(side[plugin]) for side in (before, after) if plugin in side)
    ]
    for call in config.scenarios:
        if call.id not in claimed:
            named = [plugin for plugin in after if plugin.name == call.plugin]
            doubt = _why_not(call, sightings)
            yield from ((plugin, doubt) for plugin in (named if call.plugin else unstarted or after))


def _started(seen: Sighting) -> bool:
    return seen.case.seen.ending == "ready" and all(row.state == "active" for row in seen.case.rows)


def _why_not(scenario: Call, sightings: list[Sighting]) -> str:
    for call in scenario.steps or (scenario,):
        names = {
            added.name
            for seen in sightings
            for added in seen.case.contributions
            if added.kind == call.kind and call.plugin in (None, seen.case.plugin.name)
        }
        if call.kind != "turn" and call.target not in names:
            who = f"{call.plugin} does not have it" if call.plugin else "no plugin has it"
            hint = suggestion(call.target, names)
            return f"The {call.label} was not called: {who}. {hint}Correct the scenario, or remove it."
    return f"The {scenario.label} did not run: no trial got that far with all that it needs."
