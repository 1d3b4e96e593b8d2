from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.home.result import NAME, Section
from dshrig.checks.load.logged_error import has_run
from dshrig.checks.rule import Problem, Rule, version


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before = baseline.seen.stage(NAME, list[Section]) if baseline else None
    after = {one.name: one for one in target.seen.stage(NAME, list[Section]) or ()}
    if not baseline or not has_run(target):
        return
    plugin = target.plugin
    for section in before or ():
        reader = baseline.boot.owner(section)
        is_own = reader is plugin if reader else not (plugin.manifest or plugin.preset)
        now = after.get(section.name, section)
        # A value that changed nothing is only missed where another takes its place.
        spared = (*now.kept, *(() if now.exists else section.defaults))
        lost = tuple(key for key in section.kept if key not in spared)
        if is_own and lost:
            yield Problem(
                subject=section.name,
                cause=Cause("not-in-force", host=version(target), name=section.name, names=lost),
                remedy=Remedy("move-to-config" if reader else "set-again", host=version(target)),
                place=baseline.place(section) if reader else ("$DSH_HOME/settings.yaml", None),
            )


RULE = Rule(
    "lost-setting",
    "What settings.yaml sets is still in force",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
    echoes=True,
)
