"""The versions of DSH that a plugin declares, read as the host's version gate reads them."""

import nodesemver

from dshrig.inputs.manifest import Manifest

_ANY_HOST = ("workspace:^", "workspace:~", "workspace:*")


def demands(manifest: Manifest) -> dict[tuple[str, str], str]:
    """The ranges that a host must all meet, by their place in the manifest."""
    engines = manifest.get("engines")
    if isinstance(engines, dict) and "dsh" in engines:
        return {("engines", "dsh"): _as_range(engines["dsh"])}
    return {
        ("peerDependencies", name): "*" if peer in _ANY_HOST else peer
        for name in manifest.names("peerDependencies")
        if name == "@deepseek-ai/dsh" or name.startswith("@deepseek-ai/dsh-")
        for peer in [_as_range(manifest.get("peerDependencies", name))]
    }


def requirements(manifest: Manifest) -> tuple[str | None, list[str]]:
    """The field that decides, and the ranges in it."""
    found = demands(manifest)
    field = "engines.dsh" if ("engines", "dsh") in found else "peerDependencies" if found else None
    return field, list(dict.fromkeys(found.values()))


def may_be_refused(manifest: Manifest, version: str) -> bool:
    """It may say so wrongly: this library is stricter about prereleases than the gate's."""
    ranges = requirements(manifest)[1]
    return not all(
        one.strip() and nodesemver.satisfies(version, one, include_prerelease=True) for one in ranges
    )


def _as_range(value: object) -> str:
    """The gate refuses every host for a range that is no text, as it does for an empty one."""
    return value if isinstance(value, str) else ""
