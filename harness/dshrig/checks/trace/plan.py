from pathlib import Path

from dshrig.checks.browser.plan import bundle_of
from dshrig.checks.planning import Run
from dshrig.checks.trace.result import NAME
from dshrig.checks.trace.scripts import scripts_of
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage


def plan(run: Run, _host: Host) -> Stage:
    scripts = [
        {
            "path": one.path,
            "recorder": one.recorder,
            "code": one.code,
            "isServed": one.path == bundle_of(plugin),
        }
        for plugin in run.plugins
        for one in scripts_of(plugin)
    ]
    return Stage(name=NAME, order=0, module=Path(__file__).resolve().with_name("stage.mjs"), settings=scripts)
