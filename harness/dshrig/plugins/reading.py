"""What a plugin's own scripts say of other plugins' services and packages."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from dshrig.javascript.packages import split_specifier
from dshrig.javascript.services import provided_services
from dshrig.plugins.plugin import Plugin, per_plugin

_SCRIPTS = (".js", ".mjs", ".cjs")
_MAX_SCRIPT_BYTES = 8 * 2**20
# Too much is harmless here: it only costs a trial.
_IMPORTED = re.compile(rb"""(?:from|import|require)\s*\(?\s*["']([@a-z][^"'\s]*)["']""")
_HOME = re.compile(rb"""["'`](/(?:Users|home)/\w[\w.-]*)/""")


def offers(plugin: Plugin, service: str) -> bool:
    if service not in (known := _offers(plugin)):
        scripts = (code for code in _scripts(plugin) if service.encode() in code)
        known[service] = any(service in provided_services(code) for code in scripts)
    return known[service]


@per_plugin
def _offers(_plugin: Plugin) -> dict[str, bool]:
    return {}


def mentions(plugin: Plugin, text: str) -> bool:
    return any(text.encode() in code for code in _scripts(plugin))


@per_plugin
def spelt_homes(plugin: Plugin) -> set[str]:
    """The home folders of particular people with which a string in its scripts begins."""
    return {home.decode() for code in _scripts(plugin) for home in _HOME.findall(code)}


def quoted_in(plugin: Plugin, words: Collection[str]) -> set[str]:
    """The words that its scripts have as whole strings."""
    return {
        word
        for code in (_scripts(plugin) if words else ())
        for word in words
        if any(f"{quote}{word}{quote}".encode() in code for quote in "'\"`")
    }


@per_plugin
def borrowed(plugin: Plugin) -> frozenset[str]:
    """Where in a profile it would look for the packages that it imports and does not bring."""
    specifiers = {
        name.decode(errors="replace") for code in _scripts(plugin) for name in _IMPORTED.findall(code)
    }
    specifiers |= {row.module for row in plugin.rows if row.module}
    brought = {copy.name for copy in plugin.packages.values()}
    return frozenset(
        f"node_modules/{name}" for name in {split_specifier(one)[0] for one in specifiers} - brought
    )


def _scripts(plugin: Plugin) -> Iterator[bytes]:
    files: list[Path] = [*plugin.files.values()]
    folders = [plugin.installed_at] if plugin.installed_at else []
    for folder in folders:
        for path in folder.iterdir():
            if not (path.is_symlink() or path.name in ("node_modules", ".git")):
                (folders if path.is_dir() else files).append(path)
    for file in files:
        if file.suffix in _SCRIPTS and file.is_file() and file.stat().st_size <= _MAX_SCRIPT_BYTES:
            yield file.read_bytes()
