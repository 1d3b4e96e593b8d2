"""The host's words that code compares or selects by. They are nobody's members, so they are searched for."""

import re
from collections.abc import Iterable, Iterator

from dshrig.checks.api.catalogue import Entry
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import EQUALITIES, field_text

_WORD = re.compile(rb"""(?<=["'`])[a-z][\w-]*(?:/[\w-]+)+(?=["'`])|(?<=\[)data-[\w-]+""")
_SELECTOR_ENDS = re.compile(rb"[{}`\n]")


def lost_words(sources: Iterable[Source], words: dict[str, Entry]) -> Iterator[tuple[At, str, int]]:
    """Each with its line, unless the code also has a new word of the same family."""
    found = [(one, match, match[0].decode()) for one in sources for match in _WORD.finditer(one.data)]
    found = [(source, match, word) for source, match, word in found if word in words]
    renewed = {_family(word) for _, _, word in found if words[word].state == "added"}
    for source, match, word in found:
        if words[word].state != "removed" or _family(word) in renewed or _is_own(source, word):
            continue
        node = source.root.descendant_for_byte_range(*match.span())
        if not node or node.type != "string_fragment" or not node.parent or not (user := node.parent.parent):
            continue
        if "/" in word:
            is_used = user.type == "switch_case" or field_text(user, "operator") in EQUALITIES
        else:
            before = _SELECTOR_ENDS.split(source.data[node.start_byte : match.start()])[-1]
            after = _SELECTOR_ENDS.split(source.data[match.end() : node.end_byte])[0]
            # Another selector of a list may be the one for the target.
            is_used = b"," not in before + after and b":not(" not in before
        if is_used:
            yield At(source, node), word, source.data.count(b"\n", 0, match.start()) + 1


def _is_own(source: Source, word: str) -> bool:
    """Whether it gives this attribute to elements itself."""
    name = re.sub(r"-(\w)", lambda letter: letter[1].upper(), word.removeprefix("data-"))
    setting = rf"(?<!\[){re.escape(word)}\b(?!-)|dataset\.{name}\s*=[^=]"
    return "/" not in word and bool(re.search(setting.encode(), source.data))


def _family(word: str) -> str:
    return word.partition("/")[0] if "/" in word else "data"
