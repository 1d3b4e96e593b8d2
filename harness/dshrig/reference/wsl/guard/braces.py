"""Brace expansion."""

import re

from dshrig.reference.wsl.guard.limits import MAX_BRACE_WORDS, Budget, Refused
from dshrig.reference.wsl.guard.syntax import Text, Word

_PIECE = re.compile(r"\{-?\d+\.\.-?\d+(?:\.\.-?\d+)?\}|\{[a-zA-Z]\.\.[a-zA-Z]\}|[{},]|[^{},]+")
_OPEN, _COMMA, _CLOSE = (Text(mark, False) for mark in "{,}")


def expand_braces(word: Word, budget: Budget) -> list[Word]:
    if not any(isinstance(part, Text) and not part.quoted and "{" in part.text for part in word):
        return [word]
    pieces = _pieces(word)
    active = _active_marks(pieces)
    words: list[Word] = [[]]
    unclosed: list[tuple[list[Word], list[Word]]] = []
    for index, piece in enumerate(pieces):
        budget.spend(len(words))
        if index not in active:
            for growing in words:
                growing.append(piece)
        elif piece == _OPEN:
            unclosed.append((words, []))
            words = [[]]
        else:
            unclosed[-1][1].extend(words)
            words = [[]]
            if piece == _CLOSE:
                heads, tails = unclosed.pop()
                if len(heads) * len(tails) > MAX_BRACE_WORDS:
                    raise Refused(f"too complex to check: braces expand to over {MAX_BRACE_WORDS} words")
                budget.spend(len(tails) * sum(map(len, heads)) + len(heads) * sum(map(len, tails)))
                words = [head + tail for head in heads for tail in tails]
    return words


def _pieces(word: Word) -> Word:
    pieces: Word = []
    for part in word:
        if not isinstance(part, Text) or part.quoted:
            pieces.append(part)
            continue
        for text in _PIECE.findall(part.text):
            if text == "{" or text[0] != "{":
                pieces.append(Text(text, False))
            else:
                # A range becomes a list. No verdict depends on the numbers between two ends.
                first, last, *_ = text[1:-1].split("..")
                members = [first, last]
                if first.isalpha():
                    step = 1 if first <= last else -1
                    members = [chr(code) for code in range(ord(first), ord(last) + step, step)]
                listed = ",".join(members * 2 if len(members) == 1 else members)
                pieces += [Text(piece, False) for piece in ("{", *re.split("(,)", listed), "}")]
    return pieces


def _active_marks(pieces: Word) -> set[int]:
    """Braces that pair up and hold a comma, and those commas. All others are text."""
    active: set[int] = set()
    unclosed: list[list[int]] = []
    for index, piece in enumerate(pieces):
        if piece == _OPEN:
            unclosed.append([index])
        elif unclosed and piece == _COMMA:
            unclosed[-1].append(index)
        elif unclosed and piece == _CLOSE and len(marks := unclosed.pop()) > 1:
            active.update(marks, [index])
    return active
