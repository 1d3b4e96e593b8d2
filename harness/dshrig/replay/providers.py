"""Start the provider that a HOST names."""

from typing import TYPE_CHECKING

from dshrig.hosts.host import Host
from dshrig.seams.provider import Provider
from dshrig_fakes.lines import NEWEST, known_release

if TYPE_CHECKING:
    from dshrig.trial.confinement import Reach

SHIM = "shim"


def names_shim(spec: str) -> bool:
    return spec.partition(":")[0].strip().lower() == SHIM


def followed_release(spec: str) -> str:
    """Of `shim` or `shim:VERSION`."""
    _, colon, version = spec.partition(":")
    return known_release(version) if colon else NEWEST


def provider_of(host: str | Host, reach: "Reach | None" = None, *, renews: bool = False) -> Provider:
    if isinstance(host, str) and names_shim(host):
        from dshrig_fakes.host.provider import StandInProvider

        return StandInProvider(release=followed_release(host))

    from dshrig.bridge.provider import RealProvider
    from dshrig.hosts.obtain import obtain

    return RealProvider(obtain(host) if isinstance(host, str) else host, reach=reach, renews=renews)
