"""What `fix` did, and a brief of what is left that a person or a coding agent can work from."""

from collections.abc import Iterator
from dataclasses import dataclass

from dshrig.checks.causes import likely_removals
from dshrig.diff.model import Change, Diff
from dshrig.reports.explain import cause_of
from dshrig.reports.inert import exact_line, one_line
from dshrig.reports.markdown import code, excerpt_block, prose
from dshrig.reports.model import Finding, PluginResult

_MAX_NEW_FORMS = 8


@dataclass(frozen=True, kw_only=True)
class Repair:
    # As it is with the patch.
    result: PluginResult
    diff: Diff
    # Each with the name of its recipe.
    mended: list[tuple[str, Finding]]
    rejected: list[tuple[str, Finding]]
    left: list[Finding]
    # For each of those, the definitions of what it lacks and of the proven heir. Empty if unknown.
    forms: list[tuple[str, str]]
    # What the recipes that were used say to look at.
    cautions: list[str]
    files: list[str]
    # The edited files that a build makes.
    built: list[str]
    has_new_range: bool
    # The gate that proves a mend.
    command: str

    @property
    def is_whole(self) -> bool:
        return not self.left and self.result.verdict in ("pass", "fixed")


def summary(repair: Repair) -> Iterator[str]:
    yield from dict.fromkeys(exact_line(f"Mended     {_place(one)}  {name}") for name, one in repair.mended)
    if repair.has_new_range:
        yield f"Mended     package.json  declares DSH {one_line(repair.diff.target)}"
    yield from (f"Caution    {caution}" for caution in repair.cautions)
    if repair.built:
        yield exact_line(
            f"Built code got the same edits as its source. Build again: {', '.join(repair.built)}"
        )
    name, target = one_line(repair.result.name), one_line(repair.diff.target)
    if repair.is_whole:
        yield f"{name} works on DSH {target}" + (
            " with this patch." if repair.files else ": nothing to mend."
        )
    else:
        yield f"{name} still needs work for DSH {target}" + (
            ", also with this patch." if repair.files else "."
        )


def brief(repair: Repair) -> str:
    """Markdown. Its lines count with the patch applied."""
    return "" if repair.is_whole else "".join(_brief(repair))


def _brief(repair: Repair) -> Iterator[str]:
    result, diff = repair.result, repair.diff
    yield f"# What is left of {code(result.name)} for DSH {code(diff.target)}\n\n"
    yield "Apply the patch first: the lines below count with it. " * bool(repair.files)
    yield "Keep every feature, and let no error be swallowed. Widen the declared range last.\n\n"
    if result.doubt or not repair.left:
        yield f"The gate is not sure of it. {prose(result.doubt or result.reason or '')}\n\n"
    for number, (finding, (old, new)) in enumerate(zip(repair.left, repair.forms, strict=True), 1):
        yield f"## {number}. {code(_place(finding))}\n\n{prose(finding.message)}\n\n"
        if finding.excerpt:
            yield excerpt_block(finding.excerpt, finding.line)
        forms = [
            (_form(one), _new_forms(one, diff)) for one in likely_removals(cause_of(finding), diff.changes)
        ]
        if old:
            forms[:1] = [(code(old), code(new) if new else forms[0][1] if forms else "gone")]
        for before, after in forms:
            yield f"- On {code(diff.baseline)}: {before}\n- On {code(diff.target)}: {after}\n"
        yield f"- To reproduce: {_reproduction(finding)}\n- Next: {prose(finding.advice)}\n"
        for recipe in {name: None for name, one in repair.rejected if one.message == finding.message}:
            yield f"- The recipe {code(recipe)} was tried, and the gate did not bear it out.\n"
        yield "\n"
    notes = ", with no note on those lines" * any(one.severity == "note" for one in repair.left)
    yield f"## Proof\n\nIt is mended when this says `pass`{notes}:\n\n{code(repair.command)}\n"


def _place(finding: Finding) -> str:
    return f"{finding.file or finding.rule}{f':{finding.line}' if finding.line else ''}"


def _form(change: Change) -> str:
    form = f"the {change.subject.replace('-', ' ')} {code(change.name)}"
    return form + f" of {code(change.module)}" * bool(change.module and change.module != change.name)


def _new_forms(gone: Change, diff: Diff) -> str:
    if gone.moved_to:
        return f"the same name, in {', '.join(map(code, gone.moved_to[:_MAX_NEW_FORMS]))}"
    beside = (gone.subject, gone.module, gone.owner, "added", False)
    new = [
        one.name
        for one in diff.changes
        if (one.subject, one.module, one.owner, one.action, one.private) == beside
    ]
    names = gone.successors or (new if gone.owner else ())
    return "gone" + f"; new there: {', '.join(map(code, names[:_MAX_NEW_FORMS]))}" * bool(names)


def _reproduction(finding: Finding) -> str:
    cause, remedy = cause_of(finding), finding.remedy
    if finding.rule == "call-failed" and remedy and remedy.name:
        return f"put {code(f'scenario = [{remedy.name}]')} in dshrig.toml."
    if cause.scenario:
        return f"the {prose(cause.scenario)}."
    if finding.rule in ("removed-api", "removed-member", "lost-input"):
        return (
            f"run this line{' in the web UI' * cause.in_browser}. The gate below finds it with no more input."
        )
    if finding.rule in ("turn-failed", "removed-event", "model-request", "conversation"):
        return "take a turn with a tool call."
    return "open the web UI." if cause.in_browser else f"start the host{' and use it' * bool(cause.during)}."
