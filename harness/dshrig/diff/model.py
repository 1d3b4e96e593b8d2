"""A diff: plain data, and field for field what `--json` writes."""

from typing import Literal

import msgspec

FORMAT = 1

Action = Literal["removed", "changed", "added"]
Subject = Literal[
    "behaviour",
    "service",
    "service-member",
    "tool",
    "tool-schema",
    "row",
    "config-key",
    "package",
    "module",
    "export",
    "member",
    "event",
    "shape",
    "browser-service",
    "browser-member",
    "browser-module",
    "browser-export",
    "slot",
    "attribute",
]


class Change(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # `subject-action`, for readers of the JSON.
    kind: str = ""
    subject: Subject
    action: Action
    name: str
    detail: str = ""
    package: str = ""
    # The specifier that imports it.
    module: str = ""
    # The exported class, service, row or tool that it is a part of.
    owner: str = ""
    member: str = ""
    static: bool = False
    private: bool = False
    moved_to: tuple[str, ...] = ()
    # New names in the same place that look like it. A guess.
    successors: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "kind", f"{self.subject}-{self.action}")


class Gap(msgspec.Struct, frozen=True):
    """Something that could not be observed on one side, and so was not compared."""

    name: str
    reason: str


class Diff(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    baseline: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    # Removals first.
    changes: list[Change]
    not_compared: list[Gap]
    notes: list[str] = []
