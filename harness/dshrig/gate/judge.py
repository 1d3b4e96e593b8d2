"""From a plugin's standing on each host to its verdict. It is given here, once."""

from dataclasses import replace

from msgspec import structs

from dshrig.checks.api.count import counted_uses
from dshrig.checks.browser import browser_load
from dshrig.checks.case import Case
from dshrig.checks.causes import Remedy
from dshrig.checks.inquiry import Doubt
from dshrig.checks.load import declared_range, denied
from dshrig.checks.load.host_broken import behind_login
from dshrig.checks.load.pending_inject import absent_peer
from dshrig.checks.load.unbuilt import unbuilt
from dshrig.checks.registry import Key, Problems, faults, surfaces
from dshrig.checks.rule import Problem
from dshrig.checks.surface import Surface
from dshrig.config.model import Config
from dshrig.gate.acceptance import accepted
from dshrig.gate.evidence import Question
from dshrig.gate.plan import Conclusion
from dshrig.gate.standing import Standing
from dshrig.plugins.plugin import Plugin
from dshrig.reports import sentences
from dshrig.reports.doubts import said, use_of
from dshrig.reports.model import Finding, HostUses, PluginResult, Verdict
from dshrig.storage.identity import digest


def judge(question: Question, conclusion: Conclusion) -> dict[Plugin, PluginResult]:
    results = {}
    for plugin in question.subjects:
        sides = accepted(conclusion.standings[plugin], question.config)
        *baseline, target = (_less_excused(side, sides, question, conclusion) for side in range(len(sides)))
        results[plugin] = _result(next(iter(baseline), None), target, question)
    return results


def _result(baseline: Standing | None, target: Standing, question: Question) -> PluginResult:
    baseline = baseline and _as_on(target, baseline)
    before, after = _errors(baseline), _errors(target)
    # What kept the baseline from running it can hide a regression, or make one up.
    old_doubt = next(iter(baseline.doubts), None) if baseline else None
    doubt = old_doubt or next(iter(target.doubts), None) or _never_ran(target)
    offered = surfaces(target.case)
    doubt = doubt or (None if target.faults else _nothing_used(offered, question))
    unsteadiness = _unsteadiness(target) or _unsteadiness(baseline)
    is_worse = bool(after.keys() - before.keys() - target.unsteady)
    table: list[tuple[object, Verdict, Doubt | None]] = [
        (baseline and target.case.refusal and not baseline.case.refusal, "refused", None),
        (is_worse and not old_doubt, "regressed" if baseline else "broken", None),
        (unsteadiness and not is_worse, "flaky", unsteadiness),
        (doubt, "unknown", doubt),
        (after, "broken", None),
        (before, "fixed", None),
        (True, "pass", None),
    ]
    verdict, reason = next((verdict, reason) for holds, verdict, reason in table if holds)
    doubt, works_if_admitted = doubt or unsteadiness, None
    if target.case.refusal and not reason:
        fails = bool(target.faults.keys() - target.unsteady)
        works_if_admitted = False if fails else None if doubt else True
        reason = Doubt("admitted-fails") if fails else doubt or Doubt("admitted-works")
    never_loads = verdict == "broken" and not any(_loads(side) for side in (baseline, target) if side)
    reasons = [Doubt("never-loads") if never_loads and baseline else None, reason]
    earlier = baseline.problems if baseline else {}
    findings = [
        _finding(key, one, earlier.get(key), key in target.unsteady) for key, one in target.problems.items()
    ]
    findings += [_fixed(key, problem) for key, problem in before.items() if key not in target.problems]
    failing = [side.case for side in (baseline, target) if side and side.faults.keys() - side.unsteady]
    if promise := declared_range.broken_promise(failing):
        findings.append(_finding(Key(declared_range.RULE.id, promise.subject), promise, None, flaky=False))
    contributions: dict[str, list[str]] = {}
    for kind, name in sorted({(added.kind, added.name) for added in target.case.contributions}):
        contributions.setdefault(kind, []).append(name)
    uses = counted_uses(baseline.case if baseline else None, target.case)
    return PluginResult(
        name=target.case.plugin.name,
        version=target.case.plugin.version,
        verdict=verdict,
        reason=" ".join(filter(None, map(said, reasons))) or None,
        doubt=said(doubt),
        works_if_admitted=works_if_admitted,
        never_loads=never_loads,
        findings=sorted(
            findings, key=lambda one: (one.severity != "error", one.file or "", one.line or 0, one.rule)
        ),
        contributions=contributions,
        surfaces=list(map(use_of, offered)),
        host_uses=HostUses(found=uses[0], checked=uses[1]) if uses else None,
    )


def _as_on(target: Standing, baseline: Standing) -> Standing:
    """With each fault under the key that the same effect has on the target."""
    keys = {problem.effect: key for key, problem in target.faults.items() if problem.effect}
    problems = {keys.get(one.effect or "", key): one for key, one in baseline.problems.items()}
    return replace(baseline, problems=problems)


def _errors(standing: Standing | None) -> Problems:
    problems = standing.problems if standing else {}
    return {key: problem for key, problem in problems.items() if problem.severity == "error"}


def _unsteadiness(standing: Standing | None) -> Doubt | None:
    if standing and standing.unsteady & _errors(standing).keys():
        return Doubt("unsteady", standing.case.boot.host.version)
    return None


def _less_excused(side: int, sides: list[Standing], question: Question, conclusion: Conclusion) -> Standing:
    """Without the faults that others caused, each of which leaves a doubt."""
    standing = sides[side]
    own, excuses = dict(standing.problems), []
    for key, fault in standing.faults.items():
        owed = [_who_owes(name, standing.case, side, conclusion) for name in fault.lacking]
        is_everywhere = all(key in other.faults for other in sides)
        if is_everywhere and not any(owed) and not question.installed:
            lack = None if owed else unbuilt(standing.case, fault, question.allow_scripts)
            owed = [lack or absent_peer(standing.case, fault, [one.name for one in question.plugins])]
        if owed and owed[0] and all(owed):
            excuses.append(owed[0])
            del own[key]
        elif excuse := _withheld(standing.case, key, fault, is_everywhere):
            excuses.append(excuse)
            program = excuse.name if excuse.kind == "needs-program" else ""
            own[key] = replace(fault, severity="note", remedy=Remedy(excuse.kind, name=program))
    return replace(standing, problems=own, doubts=[*excuses, *standing.doubts])


def _who_owes(name: str, case: Case, side: int, conclusion: Conclusion) -> Doubt | None:
    """For a service or package that the plugin lacks."""
    host, disabled = case.boot.host, case.boot.control.disabled
    controls = (one.case.boot.control.seen for one in conclusion.standings[case.plugin])
    givers = {row for seen in controls for added in seen.accepted if added.name == name for row in added.rows}
    if name in host.unshipped or any(name in row.waiting_for or row.id in givers for row in disabled):
        return Doubt("needs-unshipped", host.version, name=name)
    provider = conclusion.needs.providers.get(name) or _failed_offerer(name, side, conclusion, {case.plugin})
    if provider and provider is not case.plugin:
        return Doubt("needs-service", host.version, (provider.name,), name)
    return None


def _failed_offerer(name: str, side: int, conclusion: Conclusion, waiting: set[Plugin]) -> Plugin | None:
    """Two that only wait for each other are both at fault, so a chain must end at a fault of another kind."""
    offerers = conclusion.needs.offerers
    if (offerer := offerers.get(name)) not in conclusion.standings or offerer is None or offerer in waiting:
        return None
    for fault in conclusion.standings[offerer][side].faults.values():
        offered = offerers.keys() & fault.lacking
        if not offered or any(_failed_offerer(one, side, conclusion, waiting | {offerer}) for one in offered):
            return offerer
    return None


def _withheld(case: Case, key: Key, fault: Problem, is_everywhere: bool) -> Doubt | None:
    """Whether what a trial lacks may be the cause. If the other host does without, the fault must say so."""
    if is_everywhere and (login := behind_login(case, fault)):
        return login
    causes = (denied.possible_causes if is_everywhere else denied.named_causes)(case, key.rule, fault)
    host = case.boot.host.version
    if program := denied.absent_program(causes, fault):
        return Doubt("needs-program", host, name=program)
    return Doubt("withheld", host, name=sentences.denials(causes)) if causes else None


def _loads(standing: Standing) -> bool:
    """Whether any of it runs for a user of this host."""
    case, plugin = standing.case, standing.case.plugin
    if case.refusal or not (case.seen.ending == "ready" or case.seen.during) or case.boot.damage:
        return False
    if any(key.rule == browser_load.RULE.id for key in faults(standing.problems)) and not case.contributions:
        return False
    has_own_rows = plugin.manifest and (case.rows or not plugin.rows or case.left_out)
    return not plugin.lacks_bundle and (not has_own_rows or any(row.state == "active" for row in case.rows))


def _nothing_used(offered: list[Surface], question: Question) -> Doubt | None:
    # A check is left out at the user's wish, or with a doubt of its own.
    if question.omitted or not all(one.unused for one in offered):
        return None
    config = question.config or Config()
    return (
        None
        if all(one.unused == "excluded" or config.excludes(one.name) for one in offered)
        else Doubt("nothing-used")
    )


def _never_ran(standing: Standing) -> Doubt | None:
    case, plugin = standing.case, standing.case.plugin
    # A row that its own bundle brings disabled, as on another platform, is no choice of the user's.
    chosen = (row for row in plugin.rows if not (row.inserted and plugin.bundles))
    is_users_choice = any(row.only_disables and row.id in plugin.inserted_ids for row in chosen)
    is_disabled = case.rows and all(row.state == "disabled" for row in case.rows)
    if is_disabled and plugin.manifest and not is_users_choice:
        return Doubt("rows-disabled")
    has_effect = case.rows or any(
        row.inserted or row.only_disables or case.seen.row(row.id) for row in plugin.rows
    )
    is_told = standing.faults or any(one.remedy.kind == "accepted" for one in standing.problems.values())
    return (
        Doubt("no-effect", case.boot.host.version)
        if plugin.bundles and case.boot.sound and not (has_effect or is_told)
        else None
    )


def finding_id(key: Key) -> str:
    return digest(key.rule, key.subject)[:12]


def _finding(key: Key, problem: Problem, earlier: Problem | None, flaky: bool) -> Finding:
    # What was only a note on the baseline is new as an error.
    on_both = earlier is not None and earlier.severity in ("error", problem.severity)
    return Finding(
        id=finding_id(key),
        rule=key.rule,
        severity=problem.severity,
        message=sentences.message(key.rule, problem),
        cause=problem.cause,
        file=problem.place[0],
        line=problem.place[1],
        advice=sentences.advice(key.rule, problem),
        remedy=problem.remedy,
        seen_on="both" if on_both else "target",
        flaky=flaky,
        together_with=[partner.name for partner in problem.partners],
    )


def _fixed(key: Key, problem: Problem) -> Finding:
    note = replace(problem, severity="note", remedy=Remedy("fixed"))
    return structs.replace(_finding(key, note, None, flaky=False), seen_on="baseline")
