"""Start the provider that a HOST names."""

from typing import TYPE_CHECKING

from dshrig.hosts.host import Host
from dshrig.seams.provider import Provider

if TYPE_CHECKING:
    from dshrig.trial.confinement import Reach

SHIM = "shim"


def names_shim(spec: str) -> bool:
    return spec.strip().lower() == SHIM


def provider_of(host: str | Host, reach: "Reach | None" = None) -> Provider:
    if isinstance(host, str) and names_shim(host):
        from dshrig_fakes.host.provider import StandInProvider

        return StandInProvider()

    from dshrig.bridge.provider import RealProvider
    from dshrig.hosts.obtain import obtain

    return RealProvider(obtain(host) if isinstance(host, str) else host, reach=reach)
