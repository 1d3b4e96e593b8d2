"""Which other plugins a plugin says that it needs. Nothing here runs anything."""

from collections.abc import Iterable

from dshrig.plugins.plugin import Plugin


def declared_needs(plugin: Plugin, among: Iterable[Plugin], *, optional_peers: bool) -> set[Plugin]:
    """Its peers, the browser halves that its own uses, and the owners of the rows that it patches."""
    names: set[str] = set()
    if manifest := plugin.manifest:
        names = {
            name
            for name in manifest.names("peerDependencies")
            if optional_peers or not manifest.get("peerDependenciesMeta", name, "optional")
        }
        for key in ("inject", "external"):
            if isinstance(halves := manifest.get("dsh", "client", key), list):
                names |= {str(name).removesuffix("/client") for name in halves}
    patched = {row.id for row in plugin.rows if not row.inserted} - plugin.inserted_ids
    return {other for other in among if other.name in names or other.inserted_ids & patched}
