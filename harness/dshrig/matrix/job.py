"""The unit of work that travels to a worker, and what comes back."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from dshrig.config.model import Config
from dshrig.reports.matrix import Cell, HostChanges, Support
from dshrig.reports.model import Check

Message = TypeVar("Message")


class Job(Struct, frozen=True, kw_only=True):
    """The rows of some plugins, as far as these hosts. Both go by their names."""

    plugins: tuple[str, ...]
    hosts: tuple[str, ...]
    # They are part of a catalogue.
    is_survey: bool = False

    @property
    def label(self) -> str:
        return f"{', '.join(self.plugins[:3])}{' and more' * (len(self.plugins) > 3)}"


class Outcome(Struct, frozen=True, kw_only=True):
    cells: list[Cell] = []
    checks: list[Check] = []
    isolation: list[str] = []
    changes: list[HostChanges] = []
    partly_working: set[str] = set()
    # By plugin, the services and packages that it lacked.
    awaited: dict[str, set[str]] = {}
    # By plugin, the services that it was seen to give.
    provided: dict[str, set[str]] = {}
    reused: int = 0
    # Why there are no cells.
    problem: str | None = None


class Row(Struct, frozen=True, kw_only=True):
    support: Support
    cells: list[Cell]
    # The positions of the plugins that were brought to its batch for it.
    beside: list[int] = []


class Part(Struct, frozen=True, kw_only=True):
    """Finished rows, by their position in the matrix."""

    rows: dict[int, Row]
    # What holds for them all. It has no cells.
    outcome: Outcome


class Options(Struct, frozen=True, kw_only=True):
    allow_scripts: tuple[str, ...]
    build: bool = False
    browser: bool
    sandbox: bool = True
    timeout: float
    config: Config | None


class Orders(Struct, frozen=True, kw_only=True):
    jobs: list[Job]
    # How a worker obtains each host, oldest first.
    hosts: dict[str, str]
    options: Options
    # These decide no result, so they are no options.
    rerun: bool = False
    # The folders that the plugins were packed from.
    hidden: tuple[str, ...] = ()


def encode(message: object) -> str:
    # Not msgspec's JSON, which refuses the lone surrogates that a plugin's text can hold.
    return json.dumps(msgspec.to_builtins(message, enc_hook=_file_name))


def decode(text: str | bytes, kind: type[Message]) -> Message:
    return msgspec.convert(json.loads(text), kind, str_keys=True, dec_hook=lambda _, name: Path(name))


def _file_name(path: Path) -> str:
    """The folder of a `dshrig.toml` differs from one machine to the next, and decides nothing."""
    return path.name
