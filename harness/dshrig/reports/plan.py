"""An upgrade plan in words, the same for every form of the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from dshrig.checks.wording import listed
from dshrig.reports import wording
from dshrig.reports.model import (
    Attempt,
    Finding,
    Plan,
    PlanStep,
    PluginChange,
    PluginResult,
    Report,
    Stopover,
    WayBack,
)

_MOST_NAMES = 3
_LONGEST_ERROR = 140
# What a user sees comes first. Any other kind is only counted.
_NOUNS = {"tool": "tool", "command": "command", "browser command": "browser command", "slot": "page part"}
_OUTCOMES = {
    "works": "works",
    "works-if-admitted": "works if let through",
    "fails": "fails",
    "unjudged": "could not be judged",
    "unavailable": "could not be had or run",
}
_STEPS = {
    "home": "Point `dsh` at this home:",
    "back-up": "Stop DSH, and copy {subject} to a safe place. Keep DSH stopped until the last step is done.",
    "host": "Install DSH {subject} the way you install DSH. This must then print {subject}:",
    "allow": "Let these through its version gate:",
    "remove": "Remove:",
    "add": "Install:",
    "drop-entries": "By hand, delete the entries for {subject} at {places}.",
    "restore": "By hand, take from your copy what you or {subject} rewrote: patches, settings, "
    "conversations. The older host was not tried on those.",
}


@dataclass(frozen=True)
class Item:
    text: str
    commands: tuple[str, ...] = ()


@dataclass(frozen=True)
class Section:
    title: str
    items: tuple[Item, ...] = ()
    is_ordered: bool = False

    @property
    def text(self) -> str:
        lines = [self.title]
        for number, item in enumerate(self.items, 1):
            lines.append(f"{number}. {item.text}" if self.is_ordered else f"- {item.text}")
            lines += (f"    {command}" for command in item.commands)
        return "\n".join(lines)


def plan_sections(report: Report) -> list[Section]:
    if not (plan := report.plan):
        return []
    if plan.problem:
        return [Section(f"No plan could be made. {plan.problem}")]
    sections = [Section(_headline(plan, report.target), tuple(map(Item, _summary(plan))))]
    if losses := [f"{change.name}: {_lost(change.lost)}." for change in plan.changes if change.lost]:
        sections.append(Section("What you lose", tuple(map(Item, losses))))
    sections.append(Section("Steps", tuple(_steps(plan.steps)), is_ordered=True))
    if back := plan.way_back:
        sections.append(Section(_way_back(back, report), tuple(_steps(back.steps)), is_ordered=True))
    if plan.stopover:
        sections.append(Section(_stopover(plan.stopover, report)))
    return sections


def _headline(plan: Plan, target: str) -> str:
    changes = wording.counted(len(plan.changes), "change") if plan.changes else "no change"
    lead = f"Plan: with {changes} to its plugins"
    if plan.outcome == "by-hand":
        errors = wording.counted(sum(step.kind == "mend" for step in plan.steps), "error")
        return f"{lead}, the profile still has {errors} on {target} to mend by hand. Then run this again."
    if plan.outcome == "unjudged":
        return f"{lead}, nothing was seen to get worse on {target}, but not all of it could be judged."
    is_clean = not any(map(_old_errors, plan.plugins))
    return (
        f"{lead}, {'the profile passes' if is_clean else 'nothing gets worse'} on {target}, gated as a whole."
    )


def _old_errors(plugin: PluginResult) -> list[Finding]:
    return [one for one in plugin.errors if one.seen_on == "both"]


def _summary(plan: Plan) -> Iterator[str]:
    yield from map(_change, plan.changes)
    by_hand = {step.subject for step in plan.steps if step.kind == "mend"}
    for plugin in plan.plugins:
        if plugin.is_unjudged:
            yield f"{plugin.name} is unjudged, so it is not known to be safe. {plugin.reason or ''}".strip()
        elif (old := _old_errors(plugin)) and plugin.name not in by_hand:
            yield f"{plugin.name} keeps an error that it has today. {_brief(old[0].message)}"


def _change(change: PluginChange) -> str:
    if change.to is None:
        what = f"Remove {change.name} {change.version}."
    elif change.to == change.version:
        what = f"Keep {change.name} {change.version}, which is refused but works if let through."
    else:
        exempted = ", which is refused but works if let through" if change.exemption else ""
        what = f"Move {change.name} from {change.version} to {change.to}{exempted}."
    if change.needs:
        what += f" It needs {listed(change.needs)}."
    elif change.error and change.to != change.version:
        what += f" {_brief(change.error.message)}"
    if change.not_searched or not change.published:
        return f"{what} {change.not_searched or 'No other version is published.'}"
    return f"{what} {_tried(change.tried, change.published, 'other version')}"


def _brief(message: str) -> str:
    line = message.strip().partition("\n")[0]
    return f"{line[:_LONGEST_ERROR].rstrip()} ..." if line[_LONGEST_ERROR:] else f"{line.rstrip('.')}."


def _tried(attempts: list[Attempt], among: int, noun: str) -> str:
    outcomes = "; ".join(f"{one.version} {_OUTCOMES[one.outcome]}" for one in attempts)
    return f"Tried {len(attempts)} of {wording.counted(among, noun)}{outcomes and ': '}{outcomes}."


def _lost(lost: dict[str, list[str]]) -> str:
    parts = []
    for kind, noun in _NOUNS.items():
        if names := lost.get(kind):
            more = ", ..." if names[_MOST_NAMES:] else ""
            parts.append(f"{wording.counted(len(names), noun)} ({', '.join(names[:_MOST_NAMES])}{more})")
    rest = (wording.counted(len(names), kind) for kind, names in lost.items() if kind not in _NOUNS)
    return ", ".join([*parts, *rest])


def _steps(steps: list[PlanStep]) -> Iterator[Item]:
    for text, group in groupby(steps, _step):
        yield Item(text, tuple(step.command for step in group if step.command))


def _step(step: PlanStep) -> str:
    if found := step.finding:
        place = f" at {wording.place(found)}" if found.file else ""
        return f"By hand, mend {step.subject}{place}. {found.message} {found.advice}"
    return _STEPS[step.kind].format(subject=step.subject, places=", ".join(step.places))


def _way_back(back: WayBack, report: Report) -> str:
    if back.blockers:
        state = f"{listed(back.blockers)} would fail on {report.baseline}, so the host alone is not enough"
    elif back.works:
        state = f"the planned profile has no new error on {report.baseline}"
    else:
        state = f"whether the planned profile runs on {report.baseline} could not be told"
    return f"Going back: {state}. To have all as it is today:"


def _stopover(stopover: Stopover, report: Report) -> str:
    if not stopover.version:
        answer = f"No release after {report.baseline} was found that needs no change."
    elif stopover.unjudged:
        answer = (
            f"The newest release found with nothing in the way is {stopover.version}, "
            f"but there {listed(stopover.unjudged)} could not be judged."
        )
    else:
        answer = f"The newest release found that needs no change is {stopover.version}."
    tried = _tried(stopover.tried, stopover.between, "release") if stopover.between else None
    return " ".join(filter(None, (answer, tried, stopover.problem)))
