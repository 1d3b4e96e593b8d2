from pathlib import Path

from dshrig.hosts.host import Host
from dshrig.stages.planning import Run
from dshrig.stages.turn.result import NAME
from dshrig.trial.stage import Stage


def plan(run: Run, host: Host) -> Stage:
    return Stage(name=NAME, order=20, module=Path(__file__).with_name("turn.mjs"), control_settings={})
