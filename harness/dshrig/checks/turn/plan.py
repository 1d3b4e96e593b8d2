from pathlib import Path

from dshrig.checks.planning import Run
from dshrig.checks.turn.result import NAME
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage


def plan(run: Run, host: Host) -> Stage:
    module = Path(__file__).with_name("turn.mjs")
    return Stage(name=NAME, order=20, module=module, control_settings={}, is_basic=True)
