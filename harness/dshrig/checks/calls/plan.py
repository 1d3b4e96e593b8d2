from pathlib import Path

from dshrig.checks.calls import errand
from dshrig.checks.calls.message_sources import message_sources
from dshrig.checks.calls.result import NAME
from dshrig.checks.planning import Omitted, Run
from dshrig.config.model import Config
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage


def plan(run: Run, _host: Host) -> Stage | Omitted:
    if not run.sandbox:
        presets = frozenset(plugin for plugin in run.plugins if plugin.preset)
        return Omitted(NAME, "with --no-sandbox, a made-up call could do real harm", presets)
    config = run.config or Config()
    scripted = (call for scenario in config.scenarios for call in (scenario, *scenario.steps))
    # Only npm's builds bring the launcher of their sandbox, and both hosts must get the same call.
    has_sandbox = all(host.source == "npm" for host in (run.baseline, run.target) if host)
    planned = {"steps": errand.STEPS, "hasSandbox": has_sandbox}
    settings = {
        "plugins": [{"folder": plugin.folder, "rows": sorted(plugin.inserted_ids)} for plugin in run.plugins],
        "written": [source for plugin in run.plugins for source in message_sources(plugin)],
        "errand": planned if any(map(errand.concerns, run.plugins)) else None,
        "excluded": config.exclusions,
        "scripted": sorted({f"{kind} {name}" for call in scripted for kind, name in call.surfaces}),
    }
    # A step that fails on the empty host too says nothing of a plugin.
    empty = {**dict.fromkeys(settings, ()), "errand": planned}
    module = Path(__file__).resolve().with_name("stage.mjs")
    # After the scenarios, whose answers would otherwise depend on what these calls have changed.
    return Stage(name=NAME, order=40, module=module, settings=settings, control_settings=empty)
