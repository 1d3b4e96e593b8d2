"""What the `s` commands of a sed script may make of a text. No pattern is run: one could take for ever."""

import re
from typing import NamedTuple

from dshrig.reference.wsl.guard.limits import Budget
from dshrig.reference.wsl.guard.syntax import UNKNOWN

_PART = r"(?:(?!(?P=mark))[^\\\n]|\\.)*+"
_COMMAND = re.compile(
    r"(?P<address>(?:[\s\d,$!{]|/(?:[^/\\\n]|\\.)*+/)*+)"
    rf"(?:s(?P<mark>[!-\[\]-~])(?P<pattern>{_PART})(?P=mark)(?P<replacement>{_PART})(?P=mark)(?P<flags>\w*+))?"
    r"[^;\n]*+[;\n]?",
    re.DOTALL,
)
_PLAIN = re.compile(r"(?:[^\\.*+?\[({|^$]|\\[^\w+?(){}|<>])*+")
_WHOLE_LINE = re.compile(r"(?:\\?\()?(?:\.\.?\*|\.\\?\+)(?:\\?\))?")
_SPECIAL = re.compile(r"&|\\(.)", re.DOTALL)
# Past this many characters times commands, a text is passed on as it came.
_MAX_WORK = 20_000


class Edit(NamedTuple):
    # It applies only to some lines, or to a match other than the first.
    is_doubtful: bool
    pattern: str
    replacement: str
    flags: str


def edits_of(script: str) -> list[Edit]:
    edits, follows_brace = [], False
    for found in _COMMAND.finditer(script):
        follows_brace |= "{" in found["address"]
        if found["mark"]:
            is_doubtful = follows_brace or bool(found["address"].strip() or re.search(r"\d", found["flags"]))
            edits.append(Edit(is_doubtful, found["pattern"], found["replacement"], found["flags"]))
    return edits


def guesses(edits: list[Edit], text: str, budget: Budget) -> list[str]:
    """The text if no doubtful edit applies, and if each does."""
    if len(text) * len(edits) > _MAX_WORK:
        return [text]
    found = []
    for is_hopeful in (False, True):
        lines = text.splitlines()
        for edit in edits:
            if is_hopeful or not edit.is_doubtful:
                lines = [_edited(line, edit, budget, is_hopeful=is_hopeful) for line in lines]
        found.append("".join(f"{line}\n" for line in lines))
    return list(dict.fromkeys(found))


def _edited(line: str, edit: Edit, budget: Budget, *, is_hopeful: bool) -> str:
    budget.spend(len(line) + len(edit.pattern) + len(edit.replacement))
    starts = edit.pattern.startswith("^")
    ends = edit.pattern.endswith("$") and not edit.pattern.endswith("\\$")
    core = edit.pattern[starts : len(edit.pattern) - ends]
    if _WHOLE_LINE.fullmatch(core):
        return _filled(edit.replacement, line, budget)
    if _PLAIN.fullmatch(core) and not (core and UNKNOWN in line):
        old = re.sub(r"\\(.)", r"\1", core)
        new = _filled(edit.replacement, old, budget)
        budget.spend(len(new) * (line.count(old) if "g" in edit.flags else 1))
        pattern = r"\A" * starts + re.escape(old) + r"\Z" * ends
        return re.sub(pattern, lambda _: new, line, count="g" not in edit.flags)
    if not is_hopeful:
        return line
    before = "" if starts or core.startswith((".*", "(", "\\(")) else UNKNOWN
    return before + _filled(edit.replacement, UNKNOWN, budget) + ("" if ends else UNKNOWN)


def _filled(replacement: str, matched: str, budget: Budget) -> str:
    def meaning(special: re.Match[str]) -> str:
        if special[1] and not special[1].isdigit():
            return {"n": "\n", "t": "\t"}.get(special[1], special[1])
        budget.spend(len(matched))
        return matched

    return _SPECIAL.sub(meaning, replacement)
