"""The versions of DSH that a mended plugin declares: those that it did, and the one that was proven."""

from collections.abc import Iterator

from dshrig.fix.draft import Draft
from dshrig.fix.job import Upgrade
from dshrig.fix.manifest import Setting
from dshrig.matrix.ranges import admitted
from dshrig.plugins.requirements import demands


def declaring_target(draft: Draft, upgrade: Upgrade) -> Draft:
    return draft.edited(_settings(draft, upgrade))


def _settings(draft: Draft, upgrade: Upgrade) -> Iterator[Setting]:
    version, declared = upgrade.target.version, demands(draft.manifest)
    if not upgrade.keeps_baseline and draft.changed:
        yield from (Setting(path, version) for path in declared or [("engines", "dsh")])
        return
    met = admitted([version], [[one] for one in declared.values()]) if declared else []
    for (path, one), versions in zip(declared.items(), met, strict=True):
        if not versions:
            yield Setting(path, f"{one} || {version}" if one.strip() else version)
