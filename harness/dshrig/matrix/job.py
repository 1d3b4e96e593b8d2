"""The unit of work that travels to a worker, and what comes back."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from dshrig.config.model import Config
from dshrig.diff.model import Change
from dshrig.reports.model import Check, PluginResult

Message = TypeVar("Message")


class Job(Struct, frozen=True, kw_only=True):
    """One gate, or one check where there is no baseline. Plugins and hosts go by their names."""

    plugins: tuple[str, ...]
    baseline: str | None = None
    target: str
    # It runs only to learn who provides which service, and decides no cell.
    is_census: bool = False

    @property
    def label(self) -> str:
        return f"{', '.join(self.plugins[:3])}{' and more' * (len(self.plugins) > 3)} on {self.target}"


class Outcome(Struct, frozen=True, kw_only=True):
    results: dict[str, PluginResult] = {}
    checks: list[Check] = []
    isolation: list[str] = []
    changes: list[Change] = []
    # Why there are no results.
    problem: str | None = None


class Options(Struct, frozen=True, kw_only=True):
    allow_scripts: tuple[str, ...]
    browser: bool
    sandbox: bool = True
    timeout: float
    config: Config | None


class Orders(Struct, frozen=True, kw_only=True):
    jobs: list[Job]
    # How a worker obtains each host.
    hosts: dict[str, str]
    options: Options
    # The folders that the plugins were packed from. They decide no result, so they are no option.
    hidden: tuple[str, ...] = ()


def encode(message: object) -> str:
    # Not msgspec's JSON, which refuses the lone surrogates that a plugin's text can hold.
    return json.dumps(msgspec.to_builtins(message, enc_hook=_file_name))


def decode(text: str | bytes, kind: type[Message]) -> Message:
    return msgspec.convert(json.loads(text), kind, dec_hook=lambda _, name: Path(name))


def _file_name(path: Path) -> str:
    """The folder of a `dshrig.toml` differs from one machine to the next, and decides nothing."""
    return path.name
