"""It takes several trials on each host, so `gate/scenario_repeats.py` asks for its problems."""

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.scenarios.answers import place_of
from dshrig.checks.scenarios.differences import Difference
from dshrig.checks.scenarios.result import NAME, Answer, shown
from dshrig.checks.wording import listed

_SHOWN = 3


def problem(case: Case, answer: Answer, found: list[Difference]) -> Problem:
    changed = list({one.path: one for one in found if one.kind != "varies"}.values())
    if not changed:
        paths = list(dict.fromkeys(one.path for one in found))
        return Problem(
            subject=answer.call.id,
            severity="note",
            message=f"The {answer.call.label} differs between runs on the baseline in "
            f"{listed(paths[:_SHOWN])}, so that part was not compared.",
            advice='To check that part, give the scenario "expect" or "contains".',
            place=case.place(answer),
        )
    told = "; ".join(map(_told, changed[:_SHOWN]))
    more = f"; and {len(changed) - _SHOWN} more" if changed[_SHOWN:] else ""
    return Problem(
        subject=answer.call.id,
        message=f"The {answer.call.label} answers differently: {told}{more}.",
        advice=f'Adapt the plugin to {case.host_name}. If the new answer is right, put it in "expect".',
        place=place_of(case, answer),
    )


def _told(change: Difference) -> str:
    old, new = change.old, change.new
    # Only what differs, which a long answer would otherwise hide.
    if isinstance(old, dict) and isinstance(new, dict):
        lost, gained = [key for key in old if key not in new], [key for key in new if key not in old]
        parts = [f"{verb} {shown(keys)[1:-1]}" for verb, keys in (("lost", lost), ("gained", gained)) if keys]
        return f"{change.path} has {listed(parts)}"
    if isinstance(old, str) and isinstance(new, str):
        equal = next(
            (index for index, pair in enumerate(zip(old, new, strict=False)) if len(set(pair)) > 1), None
        )
        start = (min(len(old), len(new)) if equal is None else equal) - 60
        old, new = (f"...{text[start:]}" if start > 0 else text for text in (old, new))
    return f"{change.path} was {shown(old)} and is {shown(new)}"


RULE = Rule(
    "scenario-changed",
    "Each scenario with no expectation answers as on the baseline",
    needs_baseline=True,
    stage=NAME,
)
