from pathlib import Path

import yaml

from dshrig.checks.home.result import NAME
from dshrig.checks.planning import Run
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage


def plan(run: Run, _host: Host) -> Stage | None:
    texts = {name: text for plugin in run.plugins for name, text in plugin.home.sections.items()}
    if not texts:
        return None
    # Every value as text, which no version of YAML reads in another way.
    sections = yaml.load("".join(texts.values()), yaml.BaseLoader)
    # First, since the other stages must find the settings in force.
    return Stage(
        name=NAME, order=1, module=Path(__file__).resolve().with_name("stage.mjs"), settings=sections
    )
