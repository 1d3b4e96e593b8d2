"""What the trial's isolation kept from a plugin. It is no fault, and may be the cause of what seems one."""

import re
from collections.abc import Iterable, Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import DEFECT, NO_NETWORK
from dshrig.trial.observation import Denial

_MAX_LISTED = 5
_CREDENTIAL = re.compile(r"(^|_)(API_?)?(KEY|TOKEN|SECRET|PASSWORD|PASS|PAT|CREDENTIALS?|COOKIE|AUTH)(_|$)")
_VARIABLE = re.compile(r"\b(?!ERR_)[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_REFUSED = re.compile(r"ENOENT|EACCES|EROFS|EPERM|[Pp]ermission denied|sandbox denies")
_OUT_OF_REACH = re.compile(
    rf"{_REFUSED.pattern}|{NO_NETWORK.pattern}|(?i:connection refused|unreachable|resolve host"
    r"|name resolution|read-only file system|no such file|not found)"
)
# Where a plugin looks for what its user has set up by other means, such as another program's login.
_IN_THE_HOME = re.compile(r"ENOENT[^']*'<trial>.home.(?!\.dsh)([^']+)'")
_TRIPPED = re.compile(r"TypeError|Cannot (read|destructure) propert")
# What running code can trip over. Imports, names, schemas and versions are wrong wherever they are tried.
_AT_RUN_TIME = {
    *("apply-failed", "crash", "hang", "host-broken", "import-failed", "invalid-config"),
    *("logged-error", "call-failed", "scenario-failed", "turn-failed"),
}


def _inspect(case: Case) -> Iterator[Problem]:
    if denials := _refusals(case):
        yield Problem(
            subject="sandbox",
            severity="note",
            cause=withheld(denials),
            remedy=Remedy("no-sandbox"),
            place=case.place(denials[0]),
        )
    if given := sorted(_given(case)):
        yield Problem(
            subject="placeholders",
            severity="note",
            cause=Cause("placeholders", names=tuple(given)),
            remedy=Remedy("none"),
        )


def withheld(denials: Iterable[Denial]) -> Cause:
    denied = tuple(dict.fromkeys((one.kind, one.target) for one in denials))
    return Cause("sandbox", denied=denied[:_MAX_LISTED], more=len(denied[_MAX_LISTED:]))


def possibly_own(case: Case) -> list[Denial]:
    """Through a service of the host, or after an await, the plugin is not on the stack."""
    denials = [one for one in case.seen.denials if case.boot.owner(one) in (case.plugin, None)]
    return [one for one in denials if one not in case.boot.control.seen.denials]


def named_causes(case: Case, rule: str, fault: Problem) -> list[Denial]:
    """The denials that the fault itself speaks of."""
    if not _may_be_caused(rule, fault):
        return []
    causes = [one for one in possibly_own(case) if _speaks_of(fault.cause.said, one, case.owns(one))]
    named = set(filter(_CREDENTIAL.search, _VARIABLE.findall(fault.cause.said))) - _given(case)
    return causes or _variables(named)


def possible_causes(case: Case, rule: str, fault: Problem) -> list[Denial]:
    """Also those that a fault may hide behind words of its own."""
    if not _may_be_caused(rule, fault):
        return []
    said = fault.cause.said
    unset = {name for row in case.plugin.rows for name in row.variables} - _given(case)
    unset |= {one.target for one in _own(case) if one.kind == "variable" and _CREDENTIAL.search(one.target)}
    others = _refusals(case)
    others += [Denial(kind="read", target=f"~/{path}") for path in _IN_THE_HOME.findall(said)]
    # A plugin may see through a placeholder or complain of a refusal, but neither makes it trip over itself.
    unseen = [] if _TRIPPED.search(said) else [*others, *_variables(set(_given(case)))]
    return named_causes(case, rule, fault) or [*unseen, *_variables(unset)]


def absent_program(causes: list[Denial], fault: Problem) -> str | None:
    """One that never started was denied nothing."""
    for name in (one.target for one in causes if one.kind == "child" and not re.search(r"[/\\]", one.target)):
        if re.search(
            rf"spawn(Sync)? {re.escape(name)} ENOENT|{re.escape(name)}: (command )?not found",
            fault.cause.said,
        ):
            return name
    return None


def _own(case: Case) -> list[Denial]:
    return list(filter(case.owns, case.seen.denials))


def _refusals(case: Case) -> list[Denial]:
    return [one for one in _own(case) if one.kind not in ("variable", "child")]


def _given(case: Case) -> frozenset[str]:
    return case.seen.placeholders.get(case.plugin.name, frozenset())


def _variables(names: set[str]) -> list[Denial]:
    return [Denial(kind="variable", target=name) for name in sorted(names)]


def _may_be_caused(rule: str, fault: Problem) -> bool:
    return rule in _AT_RUN_TIME and not fault.is_certain and not DEFECT.search(fault.cause.said)


def _speaks_of(message: str, denial: Denial, is_own: bool) -> bool:
    if denial.kind == "network":
        return bool(NO_NETWORK.search(message)) or (is_own and denial.target in message)
    if denial.kind == "variable":
        return is_own and bool(re.search(rf"\b{denial.target}\b", message))
    # A program is named without its folder. What a child process was denied is not recorded.
    name = denial.target if denial.kind in ("read", "write") else re.split(r"[/\\]", denial.target)[-1]
    is_named = bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w./-])", message))
    if denial.kind == "child":
        return is_own and bool(_OUT_OF_REACH.search(message)) and (is_named or "Command failed" in message)
    return is_named and (is_own or bool(_REFUSED.search(message)))


RULE = Rule("denied", "It needs nothing that the sandbox withholds", _inspect)
