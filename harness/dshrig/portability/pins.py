"""What a tag and an npm range stand for, remembered so that a client's start asks no registry."""

import time

import msgspec

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.hosts.obtain import obtain
from dshrig.hosts.spec import release_meant
from dshrig.plugins.sources import locate, user_path
from dshrig.portability.standalone import cached_standalone, is_range
from dshrig.reference.adapter.served_plugin import ServeSettings
from dshrig.storage.cache import cache_file, write_cache_file
from dshrig.storage.identity import digest

_FRESH_SECONDS = 24 * 3600


class _Pin(msgspec.Struct, frozen=True, tag_field="format", tag=1):
    plugin: str
    host: str
    asked_at: float


def pinned_host(asked: str, progress: Progress) -> str:
    host = obtain(asked, progress)
    if release_meant(asked):
        return f"{host.source}:{host.version}"
    return host.version if asked.strip().lower() == "installed" else str(user_path(asked).resolve())


def pinned(plugin: str, host: str, progress: Progress, *, ask_again: bool) -> tuple[str, str]:
    """The plugin and the host to serve. Where either can move, their folder has been built."""
    source, release = locate(plugin), release_meant(host)
    is_tag = release is not None and release.tag is not None
    if not (is_tag or is_range(source)):
        return plugin, host
    name = f"served-{digest(source.location, host)}.json"
    pin = _recall(name)
    if pin is None or ask_again or not 0 <= time.time() - pin.asked_at < _FRESH_SECONDS:
        # A client ends a start that downloads for too long. Its next one must not try the same.
        if pin:
            _remember(name, pin.plugin, pin.host)
        try:
            newest = pinned_host(host, progress) if is_tag else host
            _, served = cached_standalone(plugin, newest, ServeSettings(), progress)
            pin = _remember(name, f"npm:{served.name}@{served.version}", newest)
        except Unavailable as error:
            if pin is None:
                raise
            progress(f"Serving the same versions as last time. {error}")
    return pin.plugin if source.kind == "npm" else plugin, pin.host


def _recall(name: str) -> _Pin | None:
    try:
        return msgspec.json.decode(cache_file(name).read_bytes(), type=_Pin)
    except (OSError, msgspec.DecodeError):
        return None


def _remember(name: str, plugin: str, host: str) -> _Pin:
    pin = _Pin(plugin, host, time.time())
    write_cache_file(name, msgspec.json.encode(pin))
    return pin
