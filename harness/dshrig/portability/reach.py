"""Which of a host's packages a served plugin can reach, and where each goes in a standalone folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.hosts.host import Host
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import PACKAGE_NAME, find_package, split_specifier
from dshrig.javascript.resolve import package_file
from dshrig.plugins.plugin import Plugin

# What `reference/adapter/host` imports.
_MINIMAL_HOST = tuple(
    f"@deepseek-ai/{name}"
    for name in (
        *("cordis", "cordis-plugin-include", "cordis-plugin-loader", "cordis-plugin-timer"),
        *("dsh-llm", "dsh-system-prompt", "dsh-tools", "dsh-tool-call-timeout-policy", "dsh-web"),
    )
)
# And these, where the host has one.
_TOOL_RUNNERS = ("@deepseek-ai/dsh-tool-registry-native", "@deepseek-ai/dsh-tool-executor-native")
# Text and not syntax: a package too many costs only space, and bundles are too large to parse.
_IMPORTED = re.compile(rf"""\b(?:from|import|require|resolve)\s*\(?\s*["'`]({PACKAGE_NAME.pattern})""")
# The name of a host's package may also reach `import()` through a variable.
_NAMED = re.compile(r"""["'`](@deepseek-ai/[\w.-]+)""")
_SCRIPTS = (".js", ".mjs", ".cjs")


def host_packages(plugin: Plugin, host: Host) -> dict[str, Path]:
    """Their folders, by their path in the folder."""
    if lacking := [name for name in _MINIMAL_HOST if name not in host.packages]:
        raise Unavailable(
            f"DSH {host.version} has no {lacking[0]}, which serving needs. Name another --host."
        )
    names = sorted(
        {*_MINIMAL_HOST, *_TOOL_RUNNERS, *_wanted_by(plugin)} & host.packages.keys() - {plugin.name}
    )
    placed = {f"node_modules/{name}": host.packages[name].directory for name in names}
    queue = list(placed)
    for place in queue:
        for name, package in _needs(placed[place], host.root):
            above = [placed.get((step / "node_modules" / name).as_posix()) for step in _upwards(place)]
            nearest = next(filter(None, above), None)
            if name == plugin.name or package == nearest or package in map(placed.get, _parents(place)):
                continue
            is_first_copy = name in host.packages and host.packages[name].directory == package
            target = (
                f"node_modules/{name}" if is_first_copy and not nearest else f"{place}/node_modules/{name}"
            )
            placed[target] = package
            queue.append(target)
    return placed


def _upwards(place: str) -> list[Path]:
    return [Path(place), *Path(place).parents]


def _parents(place: str) -> list[str]:
    return [step.as_posix() for step in Path(place).parents]


def _wanted_by(plugin: Plugin) -> set[str]:
    names = {split_specifier(row.module)[0] for row in plugin.rows if row.module}
    for copy in plugin.packages.values():
        manifest = read_manifest(copy.source)
        has_browser_half = manifest.get("dsh", "client") is not None
        browser_half = package_file(copy.source, manifest, "./client") if has_browser_half else None
        for script in _scripts(copy.source):
            if script != browser_half:
                names |= _found(script, _IMPORTED, _NAMED)
    installed = {copy.name for copy in plugin.packages.values()}
    return names - installed


def _needs(package: Path, root: Path) -> Iterator[tuple[str, Path]]:
    """Most peers of DSH's packages are there for their types, and would bring in the whole host."""
    manifest = read_manifest(package)
    names = set(manifest.names("dependencies", "optionalDependencies"))
    if peers := set(manifest.names("peerDependencies")):
        names |= peers & {name for script in _scripts(package) for name in _found(script, _IMPORTED)}
    for name in sorted(names):
        found = find_package(name, package, root)
        # A package works without an optional peer, and a native one would tie the folder to this platform.
        if found and not (manifest.get("peerDependenciesMeta", name, "optional") and _is_native(found, root)):
            yield name, found


def _is_native(package: Path, root: Path) -> bool:
    """Also where the addon is in a dependency, as it is when each platform has a package of its own."""
    parts = [package]
    for part in parts:
        manifest = read_manifest(part)
        if manifest.get("cpu") or any(part.rglob("*.node")):
            return True
        for name in manifest.names("dependencies", "optionalDependencies"):
            if (found := find_package(name, part, root)) and found not in parts:
                parts.append(found)
    return False


def _scripts(package: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(package):
        folders[:] = [name for name in folders if name != "node_modules"]
        yield from (Path(parent, name) for name in names if name.endswith(_SCRIPTS))


def _found(script: Path, *patterns: re.Pattern[str]) -> set[str]:
    text = script.read_text("utf-8", errors="replace")
    return {match[1] for pattern in patterns for match in pattern.finditer(text)}
