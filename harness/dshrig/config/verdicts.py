"""The verdicts of a run, in the light of its `dshrig.toml`."""

from collections.abc import Sequence

from dshrig.config.accept import accepted
from dshrig.config.model import Config
from dshrig.gate.bench import Bench
from dshrig.gate.sighting import Sightings
from dshrig.gate.verdict import judge
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.reports.model import PluginResult
from dshrig.reports.screenshots import with_screenshot
from dshrig.stages.scenarios.coverage import with_gaps
from dshrig.stages.scenarios.repeats import with_changed_answers


def verdicts(
    benches: Sequence[Bench], before: Sightings, after: Sightings, config: Config | None
) -> dict[Plugin | Unprepared, PluginResult]:
    """`before` is empty where there is no baseline."""
    config = config or Config()
    if before:
        after = with_changed_answers(benches, before, after)
    after = with_gaps(before, after, config)
    return {
        plugin: with_screenshot(judge(*accepted(before.get(plugin), seen, config)), seen.case.seen)
        for plugin, seen in after.items()
    }
