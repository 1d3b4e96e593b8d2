from dshrig.base.errors import Unavailable
from dshrig.checks.api.known import prepare
from dshrig.checks.api.observe import NAME
from dshrig.checks.browser import plan as browser
from dshrig.checks.planning import Omitted, Run
from dshrig.hosts.host import Host
from dshrig.trial.stage import Stage


def plan(run: Run, host: Host) -> Omitted | None:
    """No trial has a part in it: it only needs the empty hosts to have been read."""
    if host is not run.target or not run.plugins:
        return None
    baseline = run.baseline if run.baseline and run.baseline.fingerprint != host.fingerprint else host
    halves = {False: frozenset(run.plugins)}
    if isinstance(visit := browser.plan(run, host), Stage):
        halves[True] = visit.only_with or frozenset()
    for in_browser, plugins in halves.items():
        try:
            prepare(baseline, host, in_browser, run.sandbox, run.progress)
        except Unavailable as error:
            # On one host nothing can be lost, and only the count goes without.
            return None if baseline is host else Omitted(NAME, str(error), plugins)
    return None
