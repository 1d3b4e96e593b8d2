"""The last resort: the host fails with this plugin and not without it, and no other rule can say why."""

from collections.abc import Iterator

from dshrig.checks.case import Boot, Case
from dshrig.checks.causes import Cause, Quote, Remedy, quote
from dshrig.checks.inquiry import Doubt
from dshrig.checks.rule import Problem, Rule
from dshrig.trial.output import last_words

# As visit.mjs says.
_LOGIN_PAGE = "a login page stands before the web UI"


def _inspect(case: Case) -> Iterator[Problem]:
    seen, damage = case.seen, case.boot.damage
    skipped = [skip for skip in seen.skips if skip.hits(case.plugin)]
    # The host checks for these last, and the probe ends the trial before it has said so.
    gave_up = seen.ending == "aborted" and seen.settled and not seen.during
    unstarted = [row for row in case.rows if gave_up and row.state == "disposed"]
    remedy, row_id = Remedy("inspect"), None
    if skipped:
        subject, cause = "skipped", Cause("skipped", error=Quote(skipped[0].reason))
    elif not case.accused or case.boot.sound:
        return
    elif damage:
        row, row_id = damage[0], damage[0].id
        error = quote(row.fault) if row.fault else None
        subject, cause = row.id, Cause("breaks-row", row=row.id, error=error, names=row.waiting_for)
    elif unstarted:
        subject = row_id = unstarted[0].id
        cause, remedy = Cause("never-started", row=row_id), Remedy("steady-disabled")
    elif seen.stage_failures:
        subject, failure = next(iter(seen.stage_failures.items()))
        cause = Cause("breaks-check", during=subject, error=Quote(failure))
    else:
        error = quote(seen.crashes[0]) if seen.crashes else Quote(last_words(seen.output))
        subject, cause = "boot", Cause("breaks-boot", what=seen.ending, during=seen.during, error=error)
    yield Problem(subject=subject, cause=cause, remedy=remedy, place=case.place(None, row_id))


def behind_login(case: Case, fault: Problem) -> Doubt | None:
    """A plugin may be there to ask for a password, and dshrig has none."""
    is_login = fault.cause.kind == "breaks-check" and fault.cause.error == Quote(_LOGIN_PAGE)
    return Doubt("needs-password", case.boot.host.version) if is_login else None


def failed_once(boot: Boot) -> Problem:
    """For a boot whose failure no repeat showed."""
    error = Quote(last_words(boot.seen.output))
    cause = Cause("failed-once", host=boot.host.version, company=len(boot.plugins), error=error)
    return Problem(subject="once", severity="note", cause=cause, remedy=Remedy("try-apart"))


RULE = Rule("host-broken", "The host and its own rows still start", _inspect)
