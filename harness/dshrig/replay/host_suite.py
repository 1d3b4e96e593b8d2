"""The host contracts, as a suite to run on one host."""

from dshrig.base.progress import Progress
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.replay.providers import names_shim
from dshrig.replay.suite import SUITES, Suite

CONTRACTS = SUITES / "host"


def suite_for(spec: str, progress: Progress) -> Suite:
    return suite_on(None if names_shim(spec) else obtain(spec, progress), spec)


def suite_on(host: Host | None, spec: str) -> Suite:
    subject = f"DSH {host.version} ({host.source})" if host else "the stand-in host"
    # Half of a replay is waiting for timers, during which a second host can work.
    return Suite(folder=CONTRACTS, subject=subject, host=host, workers=2, command=("dshrig", "replay", spec))
