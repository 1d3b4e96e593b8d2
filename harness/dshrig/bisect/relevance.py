"""Which part of a difference bears on a failure. Nothing here runs anything."""

import re
from collections import Counter

from dshrig.bisect.model import Symptom
from dshrig.checks.causes import Cause
from dshrig.diff.model import Change

_MAX_CHANGES = 12
_MAX_HUNKS = 3
_MAX_HUNK_LINES = 16
_CONTEXT_LINES = 3
_WORD = re.compile(r"[A-Za-z_$][\w$]{2,}")
# What sets a name apart from prose: quotes, a dot before it, or a capital or an underscore within it.
_NAME = re.compile(r"""(?<=["'`.])[A-Za-z_$][\w$]{2,}|(?<=named )[\w$]+|\b\w*(?:[a-z][A-Z]|\w_\w)\w*""")
_NEVER_RUN = re.compile(r"\.md$|(^|/)(docs|tests?)/|\.(spec|test)\.")


def relevant_changes(changes: list[Change], symptom: Symptom) -> list[Change]:
    names, words = _names(symptom), _paths(symptom)
    lost = [change for change in changes if change.action != "added"]
    named = [change for change in lost if change.name in words | names or change.member in names]
    in_named_module = [change for change in named if change.module in words]
    return (in_named_module or named)[:_MAX_CHANGES]


def relevant_hunks(patch: str, symptom: Symptom) -> str:
    """The hunks that change a line with a name from the symptom: code first, and rare names first."""
    hunks = _hunks(patch)
    names = _names(symptom)
    mentions = [names & {word for line in lines for word in _changed_words(line)} for _, lines in hunks]
    spread = Counter(name for found in mentions for name in found)
    ranked = sorted(
        ((hunk, found) for hunk, found in zip(hunks, mentions, strict=True) if found),
        key=lambda one: (bool(_NEVER_RUN.search(one[0][0])), -sum(1 / spread[name] for name in one[1])),
    )
    chosen = [hunk for hunk, _ in ranked[:_MAX_HUNKS]] or (hunks if len(hunks) <= _MAX_HUNKS else [])
    return "\n".join(line for file, lines in chosen for line in (file, *_shortened(lines, names)))


def _said(symptom: Symptom) -> str:
    """The text that dshrig did not write."""
    cause = symptom.cause
    return f"{cause.said} {cause.expected}" if cause else symptom.message


def _subjects(cause: Cause | None) -> list[str]:
    if not cause:
        return []
    single = cause.symbol, cause.member, cause.slot, cause.event, cause.row, cause.setting, cause.name
    parts = (text for one in cause.changed for text in (one.path.partition(".")[2], one.lost, one.gained))
    return [*filter(None, (*single, *cause.services, *cause.names, *parts))]


def _names(symptom: Symptom) -> set[str]:
    return {*_NAME.findall(_said(symptom)), *_WORD.findall(" ".join(_subjects(symptom.cause)))}


def _paths(symptom: Symptom) -> set[str]:
    """Specifiers and dotted names, but no plain word of a sentence."""
    cause = symptom.cause
    said = {word.rstrip(".") for word in re.findall(r"[\w$@]+[/.-][\w$/.-]+", _said(symptom))}
    whole = (cause.module, cause.package, f"{cause.row}.{cause.setting}") if cause else ()
    return {*said, *_subjects(cause), *filter(None, whole)}


def _hunks(patch: str) -> list[tuple[str, list[str]]]:
    """Each with the first line of its file's header."""
    hunks = []
    for section in re.split(r"(?m)^(?=diff --git )", patch):
        header, *bodies = re.split(r"(?m)^(?=@@ )", section)
        hunks += [(header.partition("\n")[0], body.rstrip("\n").split("\n")) for body in bodies]
    return hunks


def _changed_words(line: str) -> list[str]:
    return _WORD.findall(line) if line.startswith(("+", "-")) else []


def _shortened(lines: list[str], names: set[str]) -> list[str]:
    heading, *body = lines
    first = next((at for at, line in enumerate(body) if names.intersection(_changed_words(line))), 0)
    start = max(0, first - _CONTEXT_LINES)
    end = start + _MAX_HUNK_LINES
    return [heading, *(["..."] if start else []), *body[start:end], *(["..."] if body[end:] else [])]
