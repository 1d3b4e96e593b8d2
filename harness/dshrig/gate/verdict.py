"""From a plugin's sightings on the two hosts to its verdict. Nothing here runs anything."""

from dshrig import rules
from dshrig.gate.survey import Sighting
from dshrig.reports.model import Finding, PluginResult, Verdict
from dshrig.rules import Key, Problems
from dshrig.rules.case import Case
from dshrig.rules.rule import Problem


def judge(baseline: Sighting | None, target: Sighting) -> PluginResult:
    after, excuse = _own_problems(target, baseline)
    before, old_excuse = _own_problems(baseline, target) if baseline else ({}, None)
    verdict, reason = _verdict(baseline, target, before, after)
    # What kept the baseline from running it can hide a regression, or make one up.
    doubt = old_excuse if verdict != "refused" else None
    if verdict in ("pass", "fixed", "broken") and (baseline or verdict == "pass"):
        doubt = doubt or excuse or _never_ran(target.case)
    if doubt and verdict != "flaky":
        verdict, reason = "unknown", doubt
    findings = [_finding(key, problem, key in before) for key, problem in after.items()]
    findings += [_fixed(key, problem) for key, problem in _errors(before).items() if key not in after]
    contributions: dict[str, list[str]] = {}
    for kind, name in sorted({(added.kind, added.name) for added in target.case.contributions}):
        contributions.setdefault(kind, []).append(name)
    return PluginResult(
        name=target.case.plugin.name,
        version=target.case.plugin.version,
        verdict=verdict,
        reason=reason,
        findings=sorted(
            findings, key=lambda found: (found.severity != "error", found.file or "", found.line or 0)
        ),
        contributions=contributions,
    )


def _verdict(
    baseline: Sighting | None, target: Sighting, before: Problems, after: Problems
) -> tuple[Verdict, str | None]:
    old, new = _errors(before), _errors(after)
    if target.case.refusal:
        outcome = "it fails as well" if rules.faults(after) or target.flaky else "it loads with no error"
        is_news = baseline and not baseline.case.refusal
        return "refused" if is_news else "broken", f"Let through the version gate, {outcome}."
    if flaky := target.flaky or (baseline and baseline.flaky):
        return "flaky", flaky
    if new.keys() - old.keys():
        return "regressed" if baseline else "broken", None
    return "broken" if new else "fixed" if old else "pass", None


def _errors(problems: Problems) -> Problems:
    return {key: problem for key, problem in problems.items() if problem.severity == "error"}


def _own_problems(sighting: Sighting, other: Sighting | None) -> tuple[Problems, str | None]:
    """Its problems less those that others caused, and a sentence about those."""
    if sighting.unjudged:
        return {}, sighting.unjudged
    excuses = {
        key: _excuse(problem, sighting.case, other.case if other else None)
        for key, problem in _errors(sighting.problems).items()
    }
    own = {key: problem for key, problem in sighting.problems.items() if not excuses.get(key)}
    return own, next(filter(None, excuses.values()), None)


def _excuse(problem: Problem, case: Case, other: Case | None) -> str | None:
    """Why what the plugin lacks is another's fault, if all of it is."""
    reasons = [_who_owes(name, case, other) for name in problem.lacking]
    return reasons[0] if reasons and all(reasons) else None


def _who_owes(name: str, case: Case, other: Case | None) -> str | None:
    host, disabled = case.trial.host, case.trial.control.disabled
    gap = f"It needs {name}, which this build of {case.host_name} lacks. Try npm:{host.version}."
    if name in host.unshipped or any(name in row.waiting_for for row in disabled):
        return gap
    for added in other.seen.accepted if other else ():
        if other and added.kind == "service" and added.name == name:
            provider = other.trial.owner(added)
            if provider and provider is not case.plugin:
                return f'It needs the service "{name}", which {provider.name} does not provide on {case.host_name}.'
            if any(row.id in added.rows for row in disabled):
                return gap
    return None


def _never_ran(case: Case) -> str | None:
    is_users_choice = any(
        row.only_disables and row.id in case.plugin.inserted_ids for row in case.plugin.rows
    )
    if (
        case.rows
        and all(row.state == "disabled" for row in case.rows)
        and case.plugin.manifest
        and not is_users_choice
    ):
        return "All of its rows are disabled here, so its code never ran. Enable one in a profile, and use --profile."
    return None


def _finding(key: Key, problem: Problem, on_both: bool) -> Finding:
    return Finding(
        rule=key.rule,
        severity=problem.severity,
        message=problem.message,
        file=problem.place[0],
        line=problem.place[1],
        advice=problem.advice,
        seen_on="both" if on_both else "target",
    )


def _fixed(key: Key, problem: Problem) -> Finding:
    return Finding(
        rule=key.rule,
        severity="note",
        message=problem.message,
        file=problem.place[0],
        line=problem.place[1],
        advice="It does not show on the target.",
        seen_on="baseline",
    )
