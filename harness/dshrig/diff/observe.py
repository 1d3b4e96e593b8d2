"""A host's surface, read once and then kept in the cache."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from msgspec.structs import replace

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.diff.jailed import PROBE
from dshrig.diff.read_packages import declaration_files, names_in, read_packages
from dshrig.diff.read_running import read_running
from dshrig.diff.surface import Running, Surface
from dshrig.diff.syntax import declared_private
from dshrig.hosts.host import Host
from dshrig.hosts.store import DERIVED
from dshrig.storage.cache import cached_value
from dshrig.tools import toolchain
from dshrig.trial.control import INTERNALS, control_of

_Part = TypeVar("_Part", Surface, Running)
_READERS = ("jailed.py", "observe.py", "read_packages.py", "read_running.py", "surface.py", "syntax.py")


def surface_of(host: Host, progress: Progress) -> Surface:
    def packages() -> Surface:
        progress(f"Reading the packages of DSH {host.version}")
        return Surface(
            label=f"DSH {host.version} ({host.source})",
            packages=read_packages(host),
            unshipped=host.unshipped,
            is_partial=not host.runs_profiles,
            declared_private=declared_private(declaration_files(host)),
            names=names_in(host),
        )

    def running() -> Running:
        control = control_of(host, progress)
        progress(f"Reading the services and tools of DSH {host.version}")
        return read_running(host, control)

    with ThreadPoolExecutor(1) as pool:
        # Cached apart, so that a boot that failed once is tried again.
        booting = pool.submit(_cached, host, Running, running, progress)
        surface = _cached(host, Surface, packages, progress)
    try:
        return replace(surface, running=booting.result())
    except Unavailable as error:
        return replace(surface, running=str(error))


def booted_surface(host: Host, progress: Progress) -> Surface:
    """For what is cached in turn, and must not be without the services."""
    surface = surface_of(host, progress)
    if isinstance(surface.running, str):
        raise Unavailable(surface.running)
    return surface


def _cached(host: Host, part: type[_Part], read: Callable[[], _Part], progress: Progress) -> _Part:
    name = f"{DERIVED}/{host.fingerprint}/{part.__name__.lower()}-{_reader_fingerprint()}"
    return cached_value(name, part, read, progress)


def _reader_fingerprint() -> str:
    """Two surfaces are only comparable if they were read in the same way."""
    digest = hashlib.sha256(repr(toolchain.node_version()).encode())
    for path in (INTERNALS, *(PROBE.with_name(name) for name in _READERS), *sorted(PROBE.glob("*.mjs"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
