"""Whose service a plugin waits for, where the provider failed before any trial saw it provide."""

from dataclasses import replace

from dshrig.gate.sighting import Sightings
from dshrig.javascript.services import provided_services
from dshrig.plugins.plugin import Plugin

_SCRIPTS = (".js", ".mjs", ".cjs")
_MAX_SCRIPT_BYTES = 8 * 2**20


def with_failed_providers(sightings: Sightings) -> Sightings:
    lacking = {name for seen in sightings.values() for one in seen.faults.values() for name in one.lacking}
    if not lacking:
        return sightings
    offers = {plugin: _offers(plugin, lacking) for plugin, seen in sightings.items() if seen.faults}
    # Two that only wait for each other are both at fault, so a chain must start at a fault of another kind.
    offered = set().union(*offers.values())
    failed = [
        plugin
        for plugin in offers
        if any(offered.isdisjoint(fault.lacking) for fault in sightings[plugin].faults.values())
    ]
    owed: dict[str, Plugin] = {}
    for provider in failed:
        owed = dict.fromkeys(offers[provider], provider) | owed
        failed += [
            plugin
            for plugin in offers
            if plugin not in failed
            and any(owed.keys() & fault.lacking for fault in sightings[plugin].faults.values())
        ]
    return {plugin: replace(seen, failed_providers=owed) for plugin, seen in sightings.items()}


def _offers(plugin: Plugin, wanted: set[str]) -> set[str]:
    own = plugin.packages.get(plugin.folder.rstrip("/"))
    files = [*plugin.files.values()]
    folders = [own.source] if own else []
    for folder in folders:
        for path in folder.iterdir():
            if not (path.is_symlink() or path.name in ("node_modules", ".git")):
                (folders if path.is_dir() else files).append(path)
    offered: set[str] = set()
    for file in files:
        if file.suffix in _SCRIPTS and file.is_file() and file.stat().st_size <= _MAX_SCRIPT_BYTES:
            source = file.read_bytes()
            if any(name.encode() in source for name in wanted):
                offered |= provided_services(source)
    return offered & wanted
