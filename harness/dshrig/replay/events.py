"""What the pytest process tells the runner, one JSON object a line."""

from typing import TypeAlias

from msgspec import Struct

from dshrig.replay.model import Checked, Requirement


class Collected(Struct, tag=True):
    requirements: list[Requirement]
    # An id for each test that will run, so a parametrised requirement is there several times.
    selected: list[str]


class Finished(Struct, tag=True):
    test: Checked


class Stopped(Struct, tag=True):
    reason: str
    is_bad_input: bool = False


Event: TypeAlias = Collected | Finished | Stopped
