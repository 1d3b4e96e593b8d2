from pathlib import Path

import msgspec

from dshrig.checks.planning import Run
from dshrig.checks.scenarios.result import NAME
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage

_HERE = Path(__file__).resolve().parent


def plan(run: Run, host: Host) -> Stage | None:
    if not (run.config and run.config.scenarios):
        return None
    plugins = [
        {"name": plugin.name, "folder": plugin.folder, "rows": sorted(plugin.inserted_ids)}
        for plugin in run.plugins
    ]
    return Stage(
        name=NAME,
        order=30,
        module=_HERE / "scenarios.mjs",
        settings={"plugins": plugins, "calls": msgspec.to_builtins(run.config.scenarios)},
    )
