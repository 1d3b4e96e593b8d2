"""Which other plugins a plugin needs: by its own word, and by what the trials have shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set

from dshrig.gate.evidence import Evidence, Question
from dshrig.gate.shrink import shrink
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.reading import borrowed, offers


def declared_needs(
    plugin: Plugin, among: Iterable[Plugin], *, optional_peers: bool, hosts_rows: Set[str] = frozenset()
) -> set[Plugin]:
    """Its peers, the browser halves that its own uses, the owners of rows that it patches, and presets."""
    names = set(plugin.home.needs)
    if manifest := plugin.manifest:
        names |= {
            name
            for name in manifest.names("peerDependencies")
            if optional_peers or not manifest.get("peerDependenciesMeta", name, "optional")
        }
        for key in ("inject", "external"):
            if isinstance(halves := manifest.get("dsh", "client", key), list):
                names |= {str(name).removesuffix("/client") for name in halves}
    patched = {row.id for row in plugin.rows if not row.inserted} - plugin.inserted_ids - hosts_rows
    return {other for other in among if other.name in names or other.inserted_ids & patched}


class Needs:
    """Learnt from all trials at once: a provider and its consumer may never have started in the same one."""

    def __init__(self, question: Question, evidence: Evidence) -> None:
        # By service, the plugin that was seen to give it, and the one whose source would.
        self.providers: dict[str, Plugin] = {}
        self.offerers: dict[str, Plugin] = {}
        uses: dict[Plugin, set[str]] = defaultdict(set)
        awaited, given = set[str](), set[str]()
        # Among plugins that never meet in a profile, one that replaces the host's service is no one's need.
        hosts_own = [side.control.seen.services for side in question.sides]
        at_hand = set() if question.together else set.intersection(*hosts_own)
        for boot in evidence.boots.values():
            for added in (added for added in boot.seen.accepted if added.kind == "service"):
                given.add(added.name)
                if added.name not in at_hand and (provider := boot.owner(added)):
                    self.providers.setdefault(added.name, provider)
            for unit in (*boot.seen.rows, *boot.seen.fibers):
                if consumer := boot.owner(unit):
                    uses[consumer].update(unit.inject)
                    awaited.update(unit.waiting_for)
        for name in awaited - given - at_hand:
            if offerer := next((one for one in question.plugins if offers(one, name)), None):
                self.offerers[name] = offerer
        givers = self.offerers | self.providers
        self._bringers: dict[str, set[Plugin]] = defaultdict(set)
        for plugin in question.plugins if question.plugins[1:] else ():
            for place in plugin.packages:
                self._bringers[place].add(plugin)
        rows = set.intersection(*({row.id for row in side.control.seen.rows} for side in question.sides))
        self._direct = {
            plugin: declared_needs(
                plugin, question.plugins, optional_peers=question.together, hosts_rows=rows
            )
            | {givers[name] for name in uses[plugin] & givers.keys()}
            | (self.lenders(plugin) if question.installed else set())
            for plugin in question.plugins
        }

    def company(self, *plugins: Plugin) -> frozenset[Plugin]:
        """The plugins, and all that they need."""
        company = list(plugins)
        for plugin in company:
            company += self._direct[plugin].difference(company)
        return frozenset(company)

    def fewest(self, pool: list[Plugin], fails: Callable[[list[Plugin]], bool]) -> list[Plugin]:
        """Those that a failure takes. None is named for bringing its provider, or for being one."""
        needs = {one: self.company(one).intersection(pool) for one in pool}
        group = shrink(pool, lambda some: fails([one for one in some if needs[one].issubset(some)]))
        return [one for one in group if not any(needs[one] < needs[other] for other in group)]

    def lenders(self, plugin: Plugin) -> set[Plugin]:
        """Those whose copy of a package it would get, in place of the host's or of none."""
        return {one for place in self._bringers and borrowed(plugin) for one in self._bringers.get(place, ())}
