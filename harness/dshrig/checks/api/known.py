"""Catalogues and resolutions in the cache. Only `prepare` reads a host, so the rules start nothing."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from dshrig.base.errors import Unavailable
from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.checks.api.catalogue import Catalogue, Side, host_catalogue, page_catalogue
from dshrig.checks.api.definitions import definitions
from dshrig.checks.api.observe import page_shapes, turn_shapes
from dshrig.checks.api.resolver import Resolution, package_of, resolve
from dshrig.checks.browser.result import NAME as BROWSER
from dshrig.checks.case import Case
from dshrig.diff.observe import booted_surface
from dshrig.hosts.host import Host
from dshrig.hosts.store import DERIVED
from dshrig.javascript.source import LANGUAGES
from dshrig.plugins.plugin import Plugin, per_plugin
from dshrig.storage.cache import cache_dir, cache_entry
from dshrig.storage.identity import checksum, code_digest, digest
from dshrig.storage.recent import recent_value

_FILE = "catalogue.json"
# A run plans its stages many times, and must not boot a host that it cannot read for each.
_failures: dict[str, Unavailable] = {}


def prepare(baseline: Host, target: Host, in_browser: bool, sandbox: bool, progress: Progress) -> None:
    def side(host: Host) -> Side:
        read = page_shapes if in_browser else turn_shapes
        return booted_surface(host, progress), read(host, progress, sandbox)

    def build(folder: Path) -> None:
        sides = parallel_map(side, [baseline] if baseline is target else [baseline, target])
        catalogue = (page_catalogue if in_browser else host_catalogue)(sides[0], sides[-1])
        if not in_browser:
            catalogue |= definitions(baseline, sides[0][0], target, sides[-1][0])
        (folder / _FILE).write_bytes(msgspec.json.encode(catalogue))

    name = _name(baseline, target, in_browser)
    if name in _failures:
        raise _failures[name]
    try:
        cache_entry(name, build, intact=lambda at: _catalogue(at / _FILE) is not None, progress=progress)
    except Unavailable as error:
        _failures[name] = error
        raise


def resolutions(baseline: Case | None, target: Case) -> list[Resolution]:
    """One for each half whose catalogue is prepared. The browser half needs a run with a browser."""
    plugin, hosts = target.plugin, ((baseline or target).boot.host, target.boot.host)
    has_page = plugin.has_browser_half and BROWSER in target.boot.control.seen.stages
    found = (_resolution(plugin, _name(*hosts, half), half) for half in (False, True)[: 1 + has_page])
    return [one for one in found if one]


def _name(baseline: Host, target: Host, in_browser: bool) -> str:
    return (
        f"{DERIVED}/{target.fingerprint}/api-{digest(baseline.fingerprint, in_browser, code_digest())[:16]}"
    )


def _catalogue(path: Path) -> Catalogue | None:
    with suppress(OSError, msgspec.DecodeError):
        return _decoded(path, path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=4)
def _decoded(path: Path, _written: int) -> Catalogue:
    return msgspec.json.decode(path.read_bytes(), type=Catalogue)


def _resolution(plugin: Plugin, catalogue: str, in_browser: bool) -> Resolution | None:
    if (table := _catalogue(cache_dir() / catalogue / _FILE)) is None:
        return None
    key = digest(catalogue, _content(plugin))
    return recent_value("resolutions", key, Resolution, lambda: resolve(plugin, table, in_browser))


@per_plugin
def _content(plugin: Plugin) -> str:
    files = dict(plugin.files)
    if package := package_of(plugin):
        for folder, inner, names in os.walk(package):
            inner[:] = [name for name in inner if name != "node_modules"]
            paths = (Path(folder, name) for name in names if name.endswith((*LANGUAGES, "package.json")))
            files |= {path.relative_to(package).as_posix(): path for path in paths if path.is_file()}
    sums = {name: checksum(path) for name, path in files.items()}
    return digest(sums, [row.module for row in plugin.rows], sorted(plugin.packages))
