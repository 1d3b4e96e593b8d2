"""The last resort: the host fails with this plugin and not without it, and no other rule can say why."""

from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described, moment, quoted
from dshrig.trial.output import last_words

_ENDINGS = {
    "stalled": "hangs",
    "blocked": "stops responding",
    "vanished": "dies",
}


def _inspect(case: Case) -> Iterator[Problem]:
    seen, damage = case.seen, case.trial.damage
    skipped = [skip for skip in seen.skips if skip.hits(case.plugin)]
    if skipped:
        subject, message = "skipped", f"The host leaves it out: {skipped[0].reason}"
    elif not case.accused or case.trial.sound:
        return
    elif damage:
        row = damage[0]
        waiting = f"it waits for {quoted(row.waiting_for)}" if row.waiting_for else "the host skips it"
        cause = described(row.fault) if row.fault else waiting
        subject, message = row.id, f'With it, the host\'s own row "{row.id}" does not start: {cause}'
    elif seen.stage_failures:
        subject, cause = next(iter(seen.stage_failures.items()))
        message = f"With it, the {subject} check fails: {cause}"
    else:
        cause = described(seen.crashes[0]) if seen.crashes else last_words(seen.output)
        subject, message = (
            "boot",
            f"With it, the host {_ENDINGS.get(seen.ending, 'stops')} {moment(seen)}: {cause}",
        )
    yield Problem(
        subject=subject,
        message=message,
        advice="Look at what its patch and its start-up code change in the host.",
        place=case.place(None, damage[0].id if damage else None),
    )


RULE = Rule("host-broken", "The host and its own rows still start", _inspect)
