"""From a plugin's sightings on the two hosts to its verdict. Nothing here runs anything."""

import hashlib
import json

import msgspec

from dshrig.checks import registry as rules
from dshrig.checks.browser import browser_load
from dshrig.checks.case import Case
from dshrig.checks.load import denied, packaging
from dshrig.checks.registry import Key, Problems
from dshrig.checks.rule import Problem
from dshrig.gate.sighting import Sighting
from dshrig.javascript.packages import split_specifier
from dshrig.reports.model import Finding, PluginResult, Verdict


def judge(baseline: Sighting | None, target: Sighting) -> PluginResult:
    after, doubt = _own_problems(target, baseline)
    before, old_doubt = _own_problems(baseline, target) if baseline else ({}, None)
    if baseline:
        before, after = before | _hidden_from(baseline, target), after | _hidden_from(target, baseline)
    doubt = doubt or _never_ran(target.case)
    verdict, reason = _verdict(baseline, target, before, after)
    # What kept the baseline from running it can hide a regression, or make one up.
    if old_doubt and verdict not in ("refused", "flaky"):
        verdict, reason = "unknown", old_doubt
    elif doubt and (verdict in ("pass", "fixed") or (baseline and verdict == "broken")):
        verdict, reason = "unknown", doubt
    doubt = old_doubt or doubt or _unsteadiness(target, after) or _unsteadiness(baseline, before)
    works_if_admitted = None
    if target.case.refusal and not reason:
        fails = bool(rules.faults(after).keys() - target.unsteady)
        works_if_admitted, reason = _when_admitted(fails, doubt)
    never_loads = verdict == "broken" and not any(_loads(side) for side in (baseline, target) if side)
    if never_loads and baseline:
        reason = f"It loads on neither host, so nothing of it was compared. {reason or ''}".strip()
    findings = [
        _finding(key, problem, before.get(key), key in target.unsteady) for key, problem in after.items()
    ]
    findings += [_fixed(key, problem) for key, problem in _errors(before).items() if key not in after]
    contributions: dict[str, list[str]] = {}
    for kind, name in sorted({(added.kind, added.name) for added in target.case.contributions}):
        contributions.setdefault(kind, []).append(name)
    return PluginResult(
        name=target.case.plugin.name,
        version=target.case.plugin.version,
        verdict=verdict,
        reason=reason,
        doubt=doubt,
        works_if_admitted=works_if_admitted,
        never_loads=never_loads,
        findings=sorted(
            findings, key=lambda found: (found.severity != "error", found.file or "", found.line or 0)
        ),
        contributions=contributions,
    )


def _verdict(
    baseline: Sighting | None, target: Sighting, before: Problems, after: Problems
) -> tuple[Verdict, str | None]:
    old, new = _errors(before), _errors(after)
    if baseline and target.case.refusal and not baseline.case.refusal:
        return "refused", None
    if new.keys() - old.keys() - target.unsteady:
        return "regressed" if baseline else "broken", None
    if reason := _unsteadiness(target, after) or _unsteadiness(baseline, before):
        return "flaky", reason
    return "broken" if new else "fixed" if old else "pass", None


def _unsteadiness(seen: Sighting | None, problems: Problems) -> str | None:
    if seen and seen.unsteady & _errors(problems).keys():
        return f"Repeated trials on {seen.case.host_name} did not all show the same."
    return None


def _when_admitted(fails: bool, doubt: str | None) -> tuple[bool | None, str]:
    if fails:
        return False, "Let through the version gate, it fails as well."
    return (None, doubt) if doubt else (True, "Let through the version gate, it loads with no error.")


def _errors(problems: Problems) -> Problems:
    return {key: problem for key, problem in problems.items() if problem.severity == "error"}


def _hidden_from(spared: Sighting, failing: Sighting) -> Problems:
    """The undeclared imports that worked on one host only because a neighbour there installs the package."""
    neighbours = set(spared.case.trial.plugins) - set(failing.case.trial.plugins)
    hoisted = {place for neighbour in neighbours for place in neighbour.packages}
    keys = [
        Key(packaging.RULE.id, (broken.at, broken.specifier))
        for row in failing.case.rows
        for broken in row.broken_imports
        if f"node_modules/{split_specifier(broken.specifier)[0]}" in hoisted
    ]
    return {key: failing.problems[key] for key in keys if key in failing.problems}


def _own_problems(sighting: Sighting, other: Sighting | None) -> tuple[Problems, str | None]:
    """Its problems less those that others caused, and why those may not be all."""
    cases = [sighting.case, *([other.case] if other else [])]
    excuses = {
        key: _excuse(problem, sighting, cases) or _withheld(key, problem, sighting, other)
        for key, problem in sighting.faults.items()
    }
    own = {key: problem for key, problem in sighting.problems.items() if not excuses.get(key)}
    return own, sighting.doubt or next(filter(None, excuses.values()), None)


def _withheld(key: Key, fault: Problem, sighting: Sighting, other: Sighting | None) -> str | None:
    """Why the trial's isolation may be the cause. If the other host does without, the fault must say so."""
    is_everywhere = other is None or key in other.faults
    find = denied.possible_causes if is_everywhere else denied.named_causes
    if not (causes := find(sighting.case, key.rule, fault)):
        return None
    has_way_out = any(cause.kind != "variable" for cause in causes)
    return (
        f"It fails on {sighting.case.host_name}, where dshrig denied it {denied.described(causes)}. "
        f"{fault.message.rstrip('.')}.{' --no-sandbox allows it, for a plugin that you trust.' * has_way_out}"
    )


def _loads(seen: Sighting) -> bool:
    """Whether any of it runs for a user of this host."""
    case = seen.case
    if case.refusal or not (case.seen.ending == "ready" or case.seen.during) or case.trial.damage:
        return False
    if any(key.rule == browser_load.RULE.id for key in seen.faults) and not case.contributions:
        return False
    has_own_rows = case.plugin.manifest and (case.rows or not case.plugin.rows or case.left_out)
    return not case.plugin.lacks_bundle and (
        not has_own_rows or any(row.state == "active" for row in case.rows)
    )


def _excuse(problem: Problem, sighting: Sighting, witnesses: list[Case]) -> str | None:
    """Why what the plugin lacks is another's fault, if all of it is."""
    reasons = [_who_owes(name, sighting, witnesses) for name in problem.lacking]
    return reasons[0] if reasons and all(reasons) else None


def _who_owes(name: str, sighting: Sighting, witnesses: list[Case]) -> str | None:
    case, provider = sighting.case, sighting.failed_providers.get(name)
    host, disabled = case.trial.host, case.trial.control.disabled
    gap = f"It needs {name}, which this build of {case.host_name} lacks. Try npm:{host.version}."
    if name in host.unshipped or any(name in row.waiting_for for row in disabled):
        return gap
    for witness in witnesses:
        for added in witness.seen.accepted:
            if added.kind != "service" or added.name != name:
                continue
            if (owner := witness.trial.owner(added)) and owner is not case.plugin:
                provider = owner
            elif any(row.id in added.rows for row in disabled):
                return gap
    if provider and provider is not case.plugin:
        return f'It needs "{name}", a service that {provider.name} fails to give on {case.host_name}.'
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
        return "Its rows are all disabled, so its code never ran. Enable one in a profile, and use --profile."
    return None


def finding_id(key: Key) -> str:
    """From the subject's data alone: a hash, a repr or a set's order would differ in another process."""
    data = json.dumps(msgspec.to_builtins((key.rule, key.subject), order="deterministic"))
    return hashlib.sha256(data.encode()).hexdigest()[:12]


def _finding(key: Key, problem: Problem, earlier: Problem | None, flaky: bool) -> Finding:
    # What was only a note on the baseline is new as an error.
    on_both = earlier is not None and earlier.severity in ("error", problem.severity)
    return Finding(
        id=finding_id(key),
        rule=key.rule,
        severity=problem.severity,
        message=problem.message,
        file=problem.place[0],
        line=problem.place[1],
        advice=problem.advice,
        seen_on="both" if on_both else "target",
        flaky=flaky,
        together_with=[partner.name for partner in problem.partners],
    )


def _fixed(key: Key, problem: Problem) -> Finding:
    return Finding(
        id=finding_id(key),
        rule=key.rule,
        severity="note",
        message=problem.message,
        file=problem.place[0],
        line=problem.place[1],
        advice="It does not show on the target.",
        seen_on="baseline",
    )
