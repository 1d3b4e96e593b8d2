"""Which stages a run gets. Each `plan.py` has `plan(run, host) -> Stage | Omitted | None`."""

import importlib.util
import pkgutil
from dataclasses import dataclass

from dshrig import checks
from dshrig.base.progress import Progress
from dshrig.config.model import Config
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.trial.app import WEB, App
from dshrig.trial.stage import Stage


@dataclass(frozen=True, kw_only=True)
class Run:
    browser: bool
    sandbox: bool = True
    config: Config | None
    plugins: tuple[Plugin, ...]
    baseline: Host | None
    target: Host
    progress: Progress
    app: App = WEB


@dataclass(frozen=True)
class Omitted:
    """A stage that applies and will not run. One that has nothing to do is planned as None instead."""

    name: str
    reason: str
    # The plugins that cannot pass without it.
    unjudged: frozenset[Plugin] = frozenset()


def plan_stages(run: Run, host: Host) -> list[Stage | Omitted]:
    names = [module.name for module in pkgutil.iter_modules(checks.__path__) if module.ispkg]
    modules = filter(importlib.util.find_spec, (f"{checks.__name__}.{name}.plan" for name in names))
    plans = [importlib.import_module(module).plan(run, host) for module in modules]
    return [plan for plan in plans if plan is not None]
