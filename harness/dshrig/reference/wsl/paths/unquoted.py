"""Whether a character that would end a word in bash is still part of a path that nobody quoted."""

import re

from dshrig.reference.wsl.paths.roles import SimpleCommand
from dshrig.reference.wsl.paths.roots import UntranslatablePath

_MAX_NAME = 255
_BRACKETS = r"\([\w .,+-]{1,40}\)"
_LETTER = r"[\w.+,#@~%!-]|(?<=\w)['&](?=\w)"
# Not an option, a comment, a home folder or a relative path.
_WORD = rf"(?:(?=\w)(?:{_LETTER}){{1,{_MAX_NAME}}}+|{_BRACKETS}|-(?=\\? ))"
_MORE = rf"(?:\\? {_WORD}){{1,6}}+"
# One that would mean nothing to bash or to a program, as it would before a space or in a lone \n.
_BACKSLASH = r"\\(?:(?![nrt](?![\w.-]|\\\w\w))\w|\Z)"
_UP_TO_BACKSLASH = re.compile(_MORE + f"(?={_BACKSLASH})")
# `build/out` and `a\.b` are operands of their own, so these count only between words in title case.
_TITLED = rf"(?:\\? (?=[A-Z0-9(-]){_WORD}){{1,6}}+"
_UP_TO_WEAK_SEPARATOR = {"/": re.compile(_TITLED + "(?=/)"), "\\": re.compile(_TITLED + r"(?=\\[\\.*])")}
_WELL_KNOWN = {
    first: re.compile(rf"(?:\\? (?:{rest}))(?![\w.-])", re.IGNORECASE)
    for first, rest in {
        "program": "Files",
        "common": "Files",
        "documents": r"and\\? Settings",
        "my": "Documents|Music|Pictures|Videos|Games",
        "new": "folder",
        "saved": "Games",
        "start": "Menu",
    }.items()
}
_ALL_TITLED = re.compile(_TITLED)
_ENDS_COMMAND = re.compile(r"[^\s;&|)]{0,999}+(?:[ \t]++-\S{1,99}+){0,9}[ \t]*+(?:[;&|)\n#]|\d?>|\Z)")
_COPY_NUMBER = re.compile(rf"\\? (?={_BRACKETS})")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,4}\Z")
_INNER = re.compile(
    # After one of ?*+@! the brackets are an extended glob.
    rf"(?<![?*+@!$]){_BRACKETS}"
    rf"|(?<=\w)&(?=\w{{1,{_MAX_NAME}}}+{_BACKSLASH})"
    # An apostrophe, unless the next one closes it as a quote.
    r"|(?<=\w)'(?=\w)(?![^']*+(?<![\s=])'(?!\w))"
)


def end_of_spaced_name(text: str, at: int, command: SimpleCommand) -> int:
    """Where the name goes on to past the space, or the backslash and space, at `at`. Else `at`."""
    before = text[max(0, at - _MAX_NAME) : at]
    start = max(before.rfind("\\"), before.rfind("/"))
    name = before[start + 1 :]
    if not name or name.endswith((":", "'", '"', "*")):
        return at
    known = _WELL_KNOWN.get(name.lower())
    if found := known and known.match(text, at):
        return found.end()
    if _EXTENSION.search(name):
        found = None
    elif not (found := _UP_TO_BACKSLASH.match(text, at)) and start >= 0 and name[0].isupper():
        found = _UP_TO_WEAK_SEPARATOR[before[start]].match(text, at)
    bracket = _COPY_NUMBER.match(text, at)
    if found and not bracket and _may_be_two_words(name, found, command):
        rest = re.split(r"[\s;&|]", text[found.end() : found.end() + 60])[0]
        second = (found[0] + rest).lstrip("\\ ")
        raise UntranslatablePath(
            f'The command has two readings: "{name} {second}" may be the end of one Windows path, '
            f'or "{second}" may be an argument of its own. Put each path in quotes.'
        )
    found = found or bracket
    return found.end() if found else at


def _may_be_two_words(name: str, more: re.Match[str], command: SimpleCommand) -> bool:
    """Words in title case are one name, unless that leaves a program such as `cp` an operand short."""
    if command.takes_one_operand:
        return False
    if name[0].islower() or not _ALL_TITLED.fullmatch(more[0]):
        return True
    return command.needs_two_more and bool(_ENDS_COMMAND.match(more.string, more.end()))


def end_of_punctuation(text: str, at: int) -> int:
    """The same for the bracket of `a(1).txt`, the ampersand of `R&D` and the apostrophe of `O'Brien`."""
    found = _INNER.match(text, at)
    return found.end() if found else at
