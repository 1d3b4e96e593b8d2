"""What one boot showed, as plain data."""

from functools import cached_property
from typing import Any, Literal, TypeVar

from msgspec import Struct, ValidationError, convert

from dshrig.plugins.plugin import Plugin

Shape = TypeVar("Shape")

State = Literal["pending", "loading", "active", "failed", "disabled", "disposed"]
# `aborted`: the host gave up and began to shut down. `stalled`: it waited for something that never came.
# `blocked`: code held its only thread. `vanished`: it died with no last word, as when memory runs out.
Ending = Literal["ready", "aborted", "exited", "stalled", "blocked", "vanished"]
DenialKind = Literal["network", "read", "write", "process", "child", "addon", "variable"]


class Frame(Struct, frozen=True):
    # Relative to the profile, with forward slashes. Only plugin code lies there.
    path: str
    line: int


class Origin(Struct, frozen=True, kw_only=True):
    # Both innermost first.
    rows: tuple[str, ...] = ()
    frames: tuple[Frame, ...] = ()


class Fault(Origin, frozen=True, kw_only=True):
    name: str
    message: str


class BrokenImport(Struct, frozen=True, kw_only=True):
    # None where the row itself names something that is not there.
    at: Frame | None
    specifier: str
    missing: Literal["package", "file", "export"]
    # The missing file, relative to the profile, where it would be plugin code.
    path: str | None = None
    symbol: str | None = None
    # For each symbol that cannot be had here, the other host packages that export it.
    found_in: dict[str, tuple[str, ...]] = {}


class Unit(Origin, frozen=True, kw_only=True):
    """Something that Cordis starts once its services are there."""

    state: State
    fault: Fault | None = None
    inject: tuple[str, ...] = ()
    waiting_for: tuple[str, ...] = ()


class Row(Unit, frozen=True, kw_only=True):
    module: str
    stage: Literal["import", "apply"] | None = None
    # The dotted paths that its Config declares.
    config_keys: tuple[str, ...] = ()
    broken_imports: tuple[BrokenImport, ...] = ()
    # Where it failed to load: the packages that it imports, itself or through its libraries.
    imported_packages: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return self.rows[0]


class Fiber(Unit, frozen=True, kw_only=True):
    """Started below a row, by `ctx.inject` or `ctx.plugin`. Its frames say where."""

    uid: int
    parent: int | None = None


class Contribution(Origin, frozen=True, kw_only=True):
    kind: str
    name: str
    fiber: int | None = None
    # A tool's `parameters` and `output`, or a command's `hint`.
    schema: dict[str, Any] | None = None
    # A service's.
    methods: tuple[str, ...] = ()
    # Why the host turned it down, and who had the name already.
    rejected: Fault | None = None
    held_by: Origin | None = None


class Log(Origin, frozen=True, kw_only=True):
    level: str
    message: str
    # The stage that was running, and where the timer was set that led to it.
    during: str | None = None
    timer: Origin | None = None


class Denial(Origin, frozen=True, kw_only=True):
    """Something that the trial's isolation kept from the host or a plugin."""

    kind: DenialKind
    # An address, a path, a program or a variable's name.
    target: str


class Skip(Struct, frozen=True, kw_only=True):
    """A bundle or row that the host chose to leave out."""

    bundle: str | None = None
    row: str | None = None
    # The host calls a row that has no id by its module.
    module: str | None = None
    reason: str
    # `name@version`, where the reason is the host's version gate.
    incompatible: str | None = None

    def hits(self, plugin: Plugin) -> bool:
        unnamed = [row.module for row in plugin.rows if row.inserted and row.module and not row.id]
        return self.bundle in plugin.bundles or self.row in plugin.inserted_ids or self.module in unnamed


class Observation(Struct, frozen=True, kw_only=True, tag=True, dict=True):
    ending: Ending
    # The code that ended or blocked the host.
    ended_by: Origin = Origin()
    crashes: tuple[Fault, ...] = ()
    rows: tuple[Row, ...] = ()
    fibers: tuple[Fiber, ...] = ()
    contributions: tuple[Contribution, ...] = ()
    # Plugin timers that had not fired yet.
    timers: tuple[Origin, ...] = ()
    timers_at_last_stage: tuple[Origin, ...] = ()
    logs: tuple[Log, ...] = ()
    skips: tuple[Skip, ...] = ()
    denials: tuple[Denial, ...] = ()
    # Plugin code that may have kept a neighbour's code from running, mended it, or hidden it from the probe.
    hindrances: tuple[Origin, ...] = ()
    # How often something that a rule would report was done by neither the host nor a known plugin.
    unattributed: int = 0
    # By plugin, the variables that were given a made-up value for it.
    placeholders: dict[str, frozenset[str]] = {}
    # What each stage found, by name, and the stage in which the host ended, if it ended in one.
    stages: dict[str, Any] = {}
    during: str | None = None
    # Whether a stage has failed, and the later ones were left out.
    is_cut_short: bool = False
    # What the probe failed to read. With plugins there, one of them may be the cause.
    unreadable: str | None = None
    # The start and the end of what the host printed.
    output: str = ""

    @property
    def settled(self) -> bool:
        """Whether every row had its chance, so that one still waiting would wait for ever."""
        gave_up = self.ending == "aborted" and not self.crashes
        return bool(self.rows and (self.ending == "ready" or self.during or gave_up))

    @property
    def stage_failures(self) -> dict[str, str]:
        results = self.stages.items()
        return {
            name: found["failure"]
            for name, found in results
            if isinstance(found, dict) and "failure" in found
        }

    def stage(self, name: str, shape: type[Shape]) -> Shape | None:
        """What a stage found. None where it did not run to its end."""
        if (name, shape) not in self._converted:
            try:
                self._converted[name, shape] = convert(self.stages.get(name), shape)
            except ValidationError:
                return None
        found: Shape = self._converted[name, shape]
        return found

    @cached_property
    def _converted(self) -> dict[tuple[str, object], Any]:
        """Each rule asks for each plugin, and a stage's result grows with the plugins."""
        return {}

    @property
    def accepted(self) -> list[Contribution]:
        return [contribution for contribution in self.contributions if not contribution.rejected]

    @property
    def services(self) -> set[str]:
        return {added.name for added in self.accepted if added.kind == "service"}

    @property
    def active_modules(self) -> set[str]:
        return {row.module for row in self.rows if row.state == "active"}

    def row(self, row_id: str | None) -> Row | None:
        return next((row for row in self.rows if row.id == row_id), None)
