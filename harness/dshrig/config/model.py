"""What a `dshrig.toml` says, as plain data."""

import re
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

FILE_NAME = "dshrig.toml"
FORMAT = 1


class Expectation(Struct, frozen=True, kw_only=True):
    """TOML has no null, so None is always a key that was left out."""

    expect: Any = None
    contains: str | None = None
    status: int | None = None
    fails: bool | None = None


class Call(Struct, frozen=True, kw_only=True):
    """One thing that gives an answer."""

    id: str
    kind: Literal["tool", "route", "command", "turn"]
    # The tool's name, the route's path, the command's line or the turn's prompt.
    target: str
    # How messages name it, with its line.
    label: str
    # The plugin that must have it. None means whichever has.
    plugin: str | None = None
    arguments: dict[str, Any] = {}
    method: str = "GET"
    headers: dict[str, str] = {}
    body: Any = None
    expectation: Expectation | None = None
    # The tools that the model calls in a turn.
    steps: tuple["Call", ...] = ()
    # What a turn uses in place of the fake model's provider and the default preset.
    provider: str | None = None
    preset: str | None = None

    @property
    def surfaces(self) -> list[tuple[str, str]]:
        """The kind and the name of each contribution that it uses, its steps aside."""
        match self.kind:
            case "turn":
                chosen = (("model provider", self.provider), ("preset", self.preset))
                return [(kind, name) for kind, name in chosen if name]
            case "command":
                return [(self.kind, self.target.split()[0].removeprefix("/"))]
        is_socket = "upgrade" in map(str.lower, self.headers)
        return [("socket route" if is_socket else self.kind, self.target.partition("?")[0])]


class RowConfig(Struct, frozen=True, kw_only=True):
    row: str
    values: dict[str, Any]
    line: int
    # By dotted path.
    key_lines: dict[str, int]


class Acceptance(Struct, frozen=True, kw_only=True):
    rule: str
    reason: str
    line: int
    plugin: str | None = None
    file: str | None = None
    contains: str = ""

    def covers(self, plugin: str, rule: str, file: str | None, message: str) -> bool:
        is_there = self.plugin in (None, plugin) and self.file in (None, file)
        return rule == self.rule and is_there and self.contains.casefold() in message.casefold()


def _exclusion(name: str) -> str:
    """A command may have its slash. A prefix route, listed as `/path*`, may be `/path` or `/path/*`."""
    slash, below = "/?" * name.startswith("/"), "(/.*)?" * name.endswith("/*")
    parts = name.removeprefix("/").removesuffix("/*").split("*")
    return rf"^{slash}{'.*'.join(map(re.escape, parts))}{below}\*?$"


class Config(Struct, frozen=True, kw_only=True):
    path: Path = Path(FILE_NAME)
    plugins: tuple[str, ...] = ()
    profile: str | None = None
    build: bool = False
    baseline: str | None = None
    target: str | None = None
    # For `check`.
    host: str | None = None
    rows: tuple[RowConfig, ...] = ()
    accepted: tuple[Acceptance, ...] = ()
    scenarios: tuple[Call, ...] = ()
    # Names of what is not to be used unasked, with `*` for any text.
    excluded: tuple[str, ...] = ()
    # The command line chose plugins in place of the file's, so the file may well speak of others.
    overruled: bool = False

    @property
    def exclusions(self) -> list[str]:
        """Regular expressions that mean the same in Python and in JavaScript."""
        return list(map(_exclusion, self.excluded))

    def excludes(self, name: str) -> bool:
        return any(re.match(pattern, name) for pattern in self.exclusions)

    def place(self, line: int) -> str:
        return f"{self.path.name}:{line}"
