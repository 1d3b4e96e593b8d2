"""The described changes, and which of them each set tries."""

import random
from pathlib import Path
from typing import Literal

import msgspec

FOLDER = Path(__file__).parent
SEED, TUNING, HELD_OUT = 17, 30, 20

SetName = Literal["tuning", "held-out"]


class Change(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    source: tuple[str, ...]
    what: str
    baseline: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")


class LeftOut(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: tuple[str, ...]
    reason: str
    id: str | None = None


class Corpus(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    changes: tuple[Change, ...] = msgspec.field(name="change")
    left_out: tuple[LeftOut, ...]

    def order(self) -> list[str]:
        """Includes the changes that were dropped later, so that dropping one moves no other."""
        ids = sorted([change.id for change in self.changes] + [left.id for left in self.left_out if left.id])
        random.Random(SEED).shuffle(ids)
        return ids

    def select(self, name: SetName) -> list[Change]:
        """The sets meet at a fixed place, so that no drop turns a held-out change into a tuning one."""
        kept = {change.id: change for change in self.changes}
        ids = self.order()[:TUNING] if name == "tuning" else self.order()[TUNING:]
        changes = [kept[id] for id in ids if id in kept]
        return changes if name == "tuning" else changes[:HELD_OUT]


def read_corpus() -> Corpus:
    return msgspec.toml.decode((FOLDER / "changes.toml").read_bytes(), type=Corpus)
