"""A share of the cells, for one machine of a CI fleet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from dshrig.base.errors import InputError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Shard:
    number: int
    count: int

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"

    def share(self, cells: Sequence[Item]) -> Sequence[Item]:
        """Neighbours stay together, because the cells of one plugin share the search for a baseline."""
        return cells[len(cells) * (self.number - 1) // self.count : len(cells) * self.number // self.count]


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            f"{text!r} is no shard. Write I/N, with I from 1 to N and N up to 9999, such as 2/4."
        )
    return Shard(int(match[1]), int(match[2]))
