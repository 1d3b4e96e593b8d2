"""The host contracts, as a suite to run on one host."""

from dshrig.hosts.obtain import obtain
from dshrig.progress import Progress
from dshrig.replay.providers import names_shim
from dshrig.replay.suite import SUITES, Suite

CONTRACTS = SUITES / "host"


def suite_for(spec: str, progress: Progress) -> Suite:
    host = None if names_shim(spec) else obtain(spec, progress)
    subject = f"DSH {host.version} ({host.source})" if host else "the stand-in host"
    return Suite(folder=CONTRACTS, subject=subject, host=host, command=("dshrig", "replay", spec))
