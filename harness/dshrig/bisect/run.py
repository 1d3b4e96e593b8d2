"""`bisect`, from a history and a check to the answer."""

from collections.abc import Callable

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress, silent
from dshrig.base.quoting import typed
from dshrig.bisect.check import Check, Reading
from dshrig.bisect.follow import Trail, followed, step_on
from dshrig.bisect.history import History
from dshrig.bisect.model import Bisection, Step, Symptom
from dshrig.bisect.search import Mark, search
from dshrig.reports.redaction import redact, redacted


def run_bisect(
    history: History,
    check: Check,
    progress: Progress = silent,
    *,
    finding: str | None = None,
    first_parent: bool = False,
) -> Bisection:
    trails, findings, notes = _verify_ends(history, check, finding, progress)
    for trail in trails:
        progress(redact(f"Following {trail.symptom}"))
    first, last = history.line[0], history.line[-1]
    steps = {first: Step(first, "good"), last: Step(last, "bad")}
    readings = {last: trails[0].bad_end}

    def judge(name: str) -> Mark:
        if name not in steps:
            progress(f"Trying {name}")
            try:
                readings[name] = check.read(history.build(name))
                steps[name] = step_on(trails, name, readings[name])
            except Unavailable as error:
                steps[name] = Step(name, "skip", str(error))
            progress(f"{name}: {steps[name].result}")
        return steps[name].result

    good, *suspects = _narrowed(history.line, judge)
    while len(suspects) == 1 and (branches := history.merged_lines(good, suspects[0])):
        merge = suspects[0][:10]
        if first_parent:
            notes.append(f"{merge} is a merge. Without --first-parent, the search goes on in its branch.")
            break
        branch = next((one for one in branches if judge(one[-1]) == "bad" and judge(one[0]) == "good"), None)
        if branch is None:
            is_clash = all(judge(one[-1]) == "good" for one in branches)
            why = "Its parents are good: the break comes of joining them"
            notes.append(f"{merge} is a merge. {why if is_clash else 'Its branch could not be searched'}.")
            break
        notes.append(f"The break came in with the merge {merge}.")
        good, *suspects = _narrowed(branch, judge)
    bad = suspects[-1]
    # In the words of the first bad host, since a message may name the host that it is about.
    shown = [trail for trail in trails if trail.key in readings[bad].failures]
    symptom = readings[bad].failures[shown[0].key]
    difference = history.difference(good, bad, symptom)
    found = Bisection(
        over=history.over,
        last_good=good,
        first_bad=bad,
        range=suspects,
        titles=history.titles([good, *suspects]),
        skipped=[step for step in steps.values() if step.result == "skip"],
        steps=list(steps.values()),
        finding=symptom,
        plugins=list(dict.fromkeys(filter(None, (trail.symptom.plugin for trail in shown)))),
        findings=[symptom if one == shown[0].symptom else one for one in findings],
        changes=difference.changes,
        patch=difference.patch,
        diff_command=typed(difference.command),
        reproduce=typed(check.command(history.build(good), history.build(bad))),
        notes=[*history.notes, *notes],
    )
    return redacted(found)


def _narrowed(line: list[str], judge: Callable[[str], Mark]) -> list[str]:
    good, bad = search(len(line), lambda place: judge(line[place]))
    return line[good : bad + 1]


def _verify_ends(
    history: History, check: Check, finding: str | None, progress: Progress
) -> tuple[list[Trail], list[Symptom], list[str]]:
    """What to follow, all that is new on the bad end, and notes on what cannot be followed."""
    first, last = history.line[0], history.line[-1]
    progress(f"Verifying both ends, {first} and {last}")
    before, after = _read_ends(history, check)
    new = {key: symptom for key, symptom in after.failures.items() if key not in before.failures}
    doubts = [f"{name} was not judged in full on {last}. {why}" for name, why in after.doubts.items()]
    if not new and doubts:
        raise Unavailable(f"--bad {last} cannot be judged. {doubts[0]}")
    if not after.failures:
        if after.doubt:
            raise Unavailable(f"--bad {last} cannot be judged. {after.doubt}")
        advice = "Are the ends swapped?" if before.failures else "There is no break to look for."
        raise InputError(f"--bad {last} is not bad: the check passes there. {advice}")
    if not new:
        shared = next(iter(after.failures.values()))
        raise InputError(f"--good {first} is not good: it fails as {last} does. Name an older one. {shared}")
    trails, dropped = [], []
    for trail in (Trail(check, key, after) for key in followed(new, finding)):
        if (good_end := trail.step(first, before)).result == "good":
            trails.append(trail)
        else:
            dropped.append((trail.symptom, good_end.reason))
    if not trails:
        raise Unavailable(f"--good {first} cannot be judged. {dropped[0][1]}")
    unfollowed = [f"Not followed, as {first} may have it too: {symptom} {why}" for symptom, why in dropped]
    return trails, list(new.values()), [*doubts, *unfollowed]


def _read_ends(history: History, check: Check) -> tuple[Reading, Reading]:
    first, last = history.line[0], history.line[-1]
    subject = f"--good {first}"
    try:
        good = history.build(first)
        subject = f"--bad {last}"
        bad = history.build(last)
        subject = f"The ends, {first} and {last},"
        return check.read_ends(good, bad)
    except Unavailable as error:
        raise Unavailable(f"{subject} cannot be judged. {error}") from error
