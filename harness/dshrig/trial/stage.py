"""Something that the probe does to a host once it has started, such as a turn or a visit to its web UI."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dshrig.plugins.plugin import Plugin


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    # Stages run from the lowest order to the highest.
    order: int
    # Exports `run`, and perhaps `preload` and `prepare`: see probe/stages.mjs.
    module: Path
    # Plain data for the module.
    settings: Any = None
    # Its settings on the empty host, whose result rules can then subtract. None keeps it out of that boot.
    control_settings: Any = None
    # What it needs to see in the jail, besides the module's folder.
    readable: tuple[Path, ...] = ()
    # Whether the later stages are of little use once it has failed.
    is_basic: bool = False
    # The plugins that cannot pass where it cannot run. None means all.
    only_with: frozenset[Plugin] | None = None
