"""Guess which new names took the place of one that is gone."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MAX_SUCCESSORS = 3
# The share of all their words that two names must have in common.
_MIN_LIKENESS = 0.5


def successors(gone: str, added: Iterable[str], most: int = _MAX_SUCCESSORS) -> tuple[str, ...]:
    old = words_of(gone)
    likeness = {name: len(old & words_of(name)) / (len(old | words_of(name)) or 1) for name in added}
    alike = [name for name in likeness if likeness[name] >= _MIN_LIKENESS]
    return tuple(sorted(alike, key=lambda name: (-likeness[name], name))[:most])


def words_of(name: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(name)}
