from collections.abc import Iterator

from msgspec.structs import replace

from dshrig.checks.browser.browser_half import running_half
from dshrig.checks.browser.result import NAME as BROWSER
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.load.logged_error import has_run
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.trace.course import Code, Course, course_of
from dshrig.checks.trace.losses import Comparison, Loss
from dshrig.checks.trace.result import NAME
from dshrig.checks.trace.scripts import scripts_of
from dshrig.checks.tripwires.result import NAME as TRIPWIRES
from dshrig.checks.tripwires.result import Tripwires
from dshrig.checks.turn.conversation import conversations_in
from dshrig.checks.turn.result import turn_of
from dshrig.diff.successors import successors
from dshrig.trial.observation import Origin

_UNMATCHED = ("unmatched", "spare")
_MAX_QUOTE = 80
_MAX_CANDIDATES = 8


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not baseline or not all(map(_was_used, (baseline, target))):
        return
    code = Code(scripts_of(target.plugin))
    written = {shape for one in conversations_in(target.seen) for shape in one.shapes}
    # `removed-member` judges these.
    wires = target.seen.stage(TRIPWIRES, Tripwires)
    wired = {(read.path, read.line) for read in (wires.reads if wires else ())}
    has_page = all((half := running_half(one)) and not half.is_stranded for one in (baseline, target))
    for stage in (NAME, *[BROWSER] * has_page):
        if (before := course_of(baseline, stage)) and (after := course_of(target, stage)):
            for loss in Comparison(code, before, after).losses():
                # The plugin may only have looked before the host had written it.
                is_early = loss.kind in _UNMATCHED and loss.old.word in written
                if not is_early and (loss.spot.path, loss.spot.site.line) not in wired:
                    yield _problem(loss, code, before, after, target, in_browser=stage == BROWSER)


def _was_used(case: Case) -> bool:
    """Where it failed to start, or no turn finished, all that would have followed is missing as well."""
    turn = turn_of(case.seen)
    return has_run(case) and case.boot.sound and bool(turn and not turn.error)


def _cause(loss: Loss) -> Cause:
    old, new = loss.old, loss.new
    return {
        "absent": Cause("absent", member=new.word),
        "nothing": Cause("nothing"),
        "retyped": Cause("retyped", expected=old.saw, what=new.saw),
        "unmatched": Cause("unmatched", expected=old.word),
        "spare": Cause("spare", expected=old.word),
        "swallowed": Cause("swallowed", error=Quote(" ".join(new.word.split()), new.name)),
    }[loss.kind]


def _problem(loss: Loss, code: Code, before: Course, after: Course, case: Case, in_browser: bool) -> Problem:
    spot, new = loss.spot, loss.new
    place = (case.plugin.own_file(spot.path), spot.site.line)
    thrown_at = case.place(Origin(frames=new.frames))
    undone = [code.quote(loss.undone)[:_MAX_QUOTE]] if loss.undone and loss.undone != spot else []
    candidates = [new.moved] if new.moved else list(successors(new.word, new.holds) or new.holds)
    if loss.kind in _UNMATCHED:
        candidates = sorted(
            {one.word for one in after.seen[spot]} - {one.word for one in before.seen[spot]} - {""}
        )
    return Problem(
        subject=(loss.kind, spot.path, spot.site.line),
        severity="note" if loss.kind == "spare" else "error",
        cause=replace(
            _cause(loss),
            host=version(case),
            name=code.quote(spot)[:_MAX_QUOTE],
            names=tuple(undone),
            in_browser=in_browser,
        ),
        remedy=Remedy(
            "moved" if new.moved else "look", version(case), candidates=tuple(candidates[:_MAX_CANDIDATES])
        ),
        place=thrown_at if thrown_at[0] else place,
        is_certain=loss.is_certain,
        may_be_chance=True,
    )


RULE = Rule(
    "lost-input",
    "What its code got from the baseline is still there, or something else does the work",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
    echoes=True,
)
