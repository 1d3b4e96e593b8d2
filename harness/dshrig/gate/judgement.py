"""From the benches of a run to its verdicts, in the light of its `dshrig.toml`."""

from collections.abc import Sequence
from dataclasses import replace

from dshrig.base.parallel import parallel_map
from dshrig.checks import registry as rules
from dshrig.checks.planning import Omitted
from dshrig.config.model import Config
from dshrig.gate.acceptance import accepted
from dshrig.gate.bench import Bench
from dshrig.gate.changes import with_changes
from dshrig.gate.conversation import with_conversations
from dshrig.gate.providers import with_failed_providers
from dshrig.gate.scenario_gaps import with_gaps
from dshrig.gate.scenario_repeats import with_changed_answers
from dshrig.gate.sighting import Sightings
from dshrig.gate.survey import survey
from dshrig.gate.verdict import judge
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.reports.model import PluginResult
from dshrig.reports.screenshots import with_screenshot


def judge_all(
    benches: list[Bench], omitted: Sequence[Omitted] = (), config: Config | None = None
) -> dict[Plugin | Unprepared, PluginResult]:
    *baselines, after = parallel_map(survey, benches)
    for stage in omitted:
        doubt = f"The {stage.name} check could not run: {stage.reason}"
        after |= {
            plugin: replace(after[plugin], doubt=after[plugin].doubt or doubt) for plugin in stage.unjudged
        }
    if not baselines:
        (after,) = with_conversations(benches, [after])
        after = {
            plugin: replace(seen, problems=seen.problems | rules.compare(None, seen.case))
            for plugin, seen in after.items()
        }
        return _verdicts(benches, {}, after, config)
    (before,) = baselines
    after = with_changes((benches[0], benches[1]), before, after)
    before, after = with_conversations(benches, [before, after])
    return _verdicts(benches, before, after, config)


def _verdicts(
    benches: Sequence[Bench], before: Sightings, after: Sightings, config: Config | None
) -> dict[Plugin | Unprepared, PluginResult]:
    """`before` is empty where there is no baseline."""
    config = config or Config()
    if before:
        after = with_changed_answers(benches, before, after)
    after = with_gaps(before, after, config)
    before, after = with_failed_providers(before), with_failed_providers(after)
    return {
        plugin: with_screenshot(judge(*accepted(before.get(plugin), seen, config)), seen.case.seen)
        for plugin, seen in after.items()
    }
