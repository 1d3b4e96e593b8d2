from pathlib import Path

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.planning import Run
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage


def plan(run: Run, _host: Host) -> Stage:
    inserted = [row for plugin in run.plugins for row in plugin.rows if row.inserted]
    settings = {
        "ids": [row.id for row in inserted if row.id],
        "modules": [row.module for row in inserted if not row.id],
    }
    return Stage(name=NAME, order=90, module=Path(__file__).resolve().parent / "stage.mjs", settings=settings)
