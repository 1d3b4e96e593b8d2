"""The host contracts, as a suite to run on one host."""

from dataclasses import replace

from dshrig.base.progress import Progress
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.replay.providers import SHIM, followed_release, names_shim
from dshrig.replay.suite import SUITES, Suite

CONTRACTS = SUITES / "host"


def suite_for(spec: str, progress: Progress) -> Suite:
    return suite_on(None if names_shim(spec) else obtain(spec, progress), spec)


def suite_on(host: Host | None, spec: str) -> Suite:
    """With no host, `spec` names the stand-in."""
    # Half of a replay is waiting for timers, during which a second host can work.
    suite = Suite(folder=CONTRACTS, host=host, workers=2, command=("dshrig", "replay", spec))
    if host:
        return replace(suite, subject=f"DSH {host.version} ({host.source})")
    release = followed_release(spec)
    return replace(
        suite, subject=f"the stand-in for DSH {release}", options=(f"--dsh-host={SHIM}:{release}",)
    )
