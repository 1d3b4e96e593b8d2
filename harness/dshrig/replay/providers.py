"""Start the provider that a HOST names."""

from dshrig.seams.provider import Provider

SHIM = "shim"


def names_shim(spec: str) -> bool:
    return spec.strip().lower() == SHIM


def provider_of(spec: str) -> Provider:
    if names_shim(spec):
        from dshrig_fakes.host.provider import StandInProvider

        return StandInProvider()

    from dshrig.bridge.provider import RealProvider
    from dshrig.hosts.obtain import obtain

    return RealProvider(obtain(spec))
