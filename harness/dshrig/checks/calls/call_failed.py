"""The arguments are made up, so a failure proves little unless only the target has it."""

import re
from collections.abc import Iterable, Iterator

from dshrig.checks.calls.message_sources import KIND as MESSAGE_SOURCE
from dshrig.checks.calls.result import NAME, Calls, Use, own_calls
from dshrig.checks.case import Case, Place
from dshrig.checks.causes import Cause, Quote, Remedy, quote
from dshrig.checks.load.logged_error import has_run
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.scenarios.answers import answers_of
from dshrig.checks.scenarios.result import INVALID_OUTPUT
from dshrig.checks.turn.result import turn_of
from dshrig.checks.wording import ALWAYS_WRONG, NO_NETWORK, essence, steady
from dshrig.config.toml_text import toml_value
from dshrig.plugins.presets import COMPOSITION
from dshrig.plugins.reading import spelt_homes

# The wrong code may be the argument, as for a tool that runs scripts. The word is that of arguments.mjs.
_MADE_UP = re.compile(r'\bexamplex*( is not (defined|a function)|" without inject)')
# How a slip of the code sounds, also where the plugin catches it and answers with its words.
_SLIP = re.compile(
    r"[\w$.()?]+ is not (a function|a constructor|defined|(async )?iterable)|.{0,60}without inject"
    r"|Cannot (read|destructure) propert[^\n\"]*"
)
_FAILED_WRITE = re.compile(r"\bE[A-Z]{3,}: [^']{0,40}, mkdir '(/(?:Users|home)\b[^']*)'")
_MAX_EARLIER = 5
# As conversations.mjs says of a preset.
_DOES_NOT_START = "DOES_NOT_START"
# As attempt.mjs says of an answer that holds an error.
_SAYS_NO = "SAYS_NO"
# As servers.mjs says of a proxy that lets a user in only with the host's login.
_NEEDS_LOGIN = "NEEDS_LOGIN"


def _inspect(case: Case) -> Iterator[Problem]:
    calls = own_calls(case)
    if calls and not case.boot.damage:
        yield from _problems(case, list(filter(_is_certain, calls.uses)))
        yield from _writes_to_a_fixed_home(case, calls.uses)
        if case.plugin.preset and case.plugin.preset not in calls.presets:
            yield _preset_gone(case.plugin.preset, case, (COMPOSITION, 1))


def _writes_to_a_fixed_home(case: Case, uses: Iterable[Use]) -> Iterator[Problem]:
    """A home that is in the error and the source, and in no argument, is its author's."""
    for use in uses:
        for path in _FAILED_WRITE.findall(_said(use)):
            for home in sorted(one for one in spelt_homes(case.plugin) if one not in str(use.given)):
                if f"{home}/".startswith(f"{path}/") or path.startswith(f"{home}/"):
                    cause = Cause("fixed-home", what=use.kind, name=use.name, file=home)
                    remedy, place = Remedy("own-home"), case.place(use)
                    yield Problem(subject=home, cause=cause, remedy=remedy, place=place, is_certain=True)
                    return


def _preset_gone(name: str, case: Case, place: Place) -> Problem:
    is_folder = bool(case.plugin.preset)
    return Problem(
        subject=("preset", name, "None"),
        cause=Cause("preset-gone", name=name, host=version(case)),
        remedy=Remedy("declare-preset" if is_folder else "offer-preset", host=version(case)),
        place=place,
        is_certain=is_folder,
    )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = own_calls(baseline), own_calls(target)
    if not after or target.boot.damage:
        return
    earlier = {_identity(use): use for use in before.uses} if before else {}
    pairs = [(old, use) for use in after.uses if (old := earlier.get(_identity(use)))]
    worse = [use for old, use in pairs if use.code != _NEEDS_LOGIN and _is_worse(old, use)]
    for old, use in pairs:
        if use.code == _NEEDS_LOGIN != old.code and old.outcome == "worked":
            yield _behind_login(use, target)
    yield from _problems(
        target, [use for use in worse if not _is_certain(use) and _is_news(use, worse, target)]
    )
    is_comparable = baseline and before and has_run(baseline)
    known = {essence(fault) for fault in before.unhandled} if before else set()
    for fault in after.unhandled:
        is_new = is_comparable and essence(fault) not in known and not NO_NETWORK.search(fault.message)
        yield Problem(
            subject=("unhandled", essence(fault)),
            severity="error" if is_new else "note",
            cause=Cause("unhandled", error=quote(fault)),
            remedy=Remedy("catch"),
            place=target.place(fault),
        )
    for use in earlier.values():
        is_lost = use.kind == "preset" and use.outcome == "worked" and use.name not in after.presets
        if baseline and is_lost and has_run(target):
            yield _preset_gone(use.name, target, baseline.place(use))


def _behind_login(use: Use, case: Case) -> Problem:
    """To pass the login on is right. It is a fault only to send users to an address that lacks it."""
    is_given_out = use.outcome != "worked"
    return Problem(
        subject=(_NEEDS_LOGIN, use.name),
        severity="error" if is_given_out else "note",
        cause=Cause("gives-bare-address" if is_given_out else "needs-login", host=version(case)),
        remedy=Remedy("give-login"),
        place=case.place(use),
    )


def _is_news(use: Use, worse: list[Use], case: Case) -> bool:
    if use.kind == MESSAGE_SOURCE:
        # Its own code has met the same refusal.
        turn = turn_of(case.seen)
        errors = [turn and turn.error, *(one.error for one in worse if one.kind != use.kind)]
        errors += [answer.error for answer in answers_of(case).values()]
        return not any(
            error and use.error and steady(error.message) == steady(use.error.message) for error in errors
        )
    # An answer may quote the plugin's log.
    slip = use.outcome == "worked" and _SLIP.search(use.text)
    return not (slip and any(slip[0] in log.message for log in case.seen.logs if not log.during))


def _identity(use: Use) -> tuple[str, str, str]:
    return use.kind, use.name, repr(use.given)


def _said(use: Use) -> str:
    return f"{quote(use.error) if use.error else ''} {use.text}"


def _is_certain(use: Use) -> bool:
    said = _said(use) if use.outcome == "failed" else ""
    is_unusable = use.code == INVALID_OUTPUT or (use.code, use.outcome) == (_DOES_NOT_START, "failed")
    # To load a skill takes no argument, and an error with no line of the plugin is the host's check of it.
    is_unusable |= (
        use.kind == "skill" and use.error is not None and not (use.error.frames or NO_NETWORK.search(said))
    )
    return is_unusable or bool(ALWAYS_WRONG.search(said) and not _MADE_UP.search(said))


def _is_worse(old: Use, new: Use) -> bool:
    if old.outcome not in ("worked", "declined", "failed"):
        return False
    if _SLIP.search(_said(new)) and not _SLIP.search(_said(old)):
        return True
    is_stuck = new.outcome == "slow" and old.was_quick
    if new.outcome == "failed" or is_stuck:
        return old.outcome == "worked" or old.code == _SAYS_NO
    return (old.outcome, new.outcome) == ("worked", "declined")


def _problems(case: Case, uses: list[Use]) -> Iterator[Problem]:
    """One for each line that throws, however many calls lead there."""
    groups: dict[object, list[Use]] = {}
    for use in uses:
        thrown_at = case.place(use.error)
        groups.setdefault(thrown_at if thrown_at[0] else (use.kind, use.name), []).append(use)
    for subject, (use, *others) in groups.items():
        slip = _SLIP.search(use.text)
        error = quote(use.error) if use.error else Quote(slip[0] if slip else " ".join(use.text.split()))
        more = len({other.name for other in others} - {use.name})
        is_invalid = use.code == INVALID_OUTPUT
        yield Problem(
            subject=(subject, is_invalid),
            cause=Cause(
                "breaks-schema" if is_invalid else "stuck" if use.outcome == "slow" else "fails",
                what=use.kind,
                name=use.name,
                error=error,
                more=more,
            ),
            remedy=Remedy(
                "change-output" if is_invalid else "adapt", version(case), name=_scenario(use, case)
            ),
            place=case.fault_place(use.error, use),
        )


def _steps_to(use: Use, case: Case) -> list[dict[str, object]]:
    """It may fail only on what the plugin's other tools have stored."""
    uses = (own_calls(case) or Calls()).uses
    firsts: dict[str, Use] = {}
    for one in uses[: uses.index(use)]:
        if (one.kind, one.outcome) == ("tool", "worked") and not one.ends_turn and len(firsts) < _MAX_EARLIER:
            firsts.setdefault(one.name, one)
    return [{"tool": one.name, "arguments": one.given} for one in (*firsts.values(), use)]


def _scenario(use: Use, case: Case) -> str:
    """What repeats it in `dshrig.toml`, as an inline table."""
    tables = {
        "tool": {"turn": "Go", "calls": _steps_to(use, case)},
        **dict.fromkeys(("route", "rpc method", "socket route"), use.given),
        "command": {"command": use.given},
        "model provider": {"turn": "Go", "provider": use.name},
        "preset": {"turn": "Go", "preset": use.name},
    }
    return toml_value(tables[use.kind]) if use.kind in tables and not use.is_late else ""


RULE = Rule(
    "call-failed", "Each call that worked on the baseline still works", _inspect, _compare, stage=NAME
)
