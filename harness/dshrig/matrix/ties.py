"""What a plugin lacked in its batch, and which plugin of another batch has it."""

import re
from collections.abc import Collection, Iterable, Mapping

from dshrig.gate.needs import declared_needs
from dshrig.plugins.plugin import Plugin
from dshrig.reports.matrix import Support

_QUOTED_PACKAGE = re.compile(r'"((?:@[\w.~-]+/)?[\w.~-]+)(?=["/])')


def row(identifier: str) -> str:
    """Packages and services go by their bare names."""
    return f"row:{identifier}"


def declared_gifts(plugin: Plugin) -> set[str]:
    return {plugin.name, *map(row, plugin.inserted_ids)}


def declared_wants(plugin: Plugin) -> set[str]:
    # The others are not at hand, so each name in its manifest stands in for one.
    names = set(_QUOTED_PACKAGE.findall(plugin.manifest.text if plugin.manifest else ""))
    needed = declared_needs(plugin, [Plugin(name=name) for name in names], optional_peers=False)
    return {one.name for one in needed} | {row(one.id) for one in plugin.rows if one.id and not one.inserted}


def givers(plugins: Mapping[int, Support]) -> dict[str, int]:
    """For each thing, the first of the plugins that have it and work on the most hosts."""
    found: dict[str, int] = {}
    for position in sorted(plugins, key=lambda position: (-len(plugins[position].works_on), position)):
        for thing in plugins[position].gives:
            found.setdefault(thing, position)
    return found


def company(positions: Iterable[int], needs: Mapping[int, Collection[int]]) -> list[int]:
    """These, and all that they need."""
    found = list(positions)
    for position in found:
        found += set(needs.get(position, ())).difference(found)
    return sorted(found)
