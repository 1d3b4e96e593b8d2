"""What the reader of a gate should know about its target."""

from dshrig.hosts.engines import operator_notes
from dshrig.hosts.host import Host
from dshrig.hosts.spec import release_meant
from dshrig.hosts.versions import npm_spelling, oldest_first


def target_notes(requested: str, target: Host | None, baseline: Host | None) -> list[str]:
    if target is None:
        return []
    notes = operator_notes([target])
    release = release_meant(requested)
    if release and release.tag and baseline and _is_older(target.version, baseline.version):
        notes.append(
            f"`{release.tag}` is DSH {target.version}, which is older than the baseline, {baseline.version}: "
            "this judged a downgrade. `dshrig hosts --available` shows the other tags."
        )
    return notes


def _is_older(version: str, other: str) -> bool:
    # A folder may state any version, or none.
    one, two = npm_spelling(version), npm_spelling(other)
    return bool(one and two and one != two and oldest_first([one, two])[0] == one)
