"""A matrix of plugins by hosts: plain data, and field for field what `matrix --json` writes."""

from typing import Literal

import msgspec

from dshrig.diff.model import Change
from dshrig.reports.model import Check, Finding, HostSummary, HostUses, SurfaceUse

FORMAT = 1

CellVerdict = Literal["pass", "broken", "refused", "flaky", "unknown"]


class Cell(msgspec.Struct, frozen=True, kw_only=True):
    plugin: str
    host: str
    verdict: CellVerdict
    reason: str | None = None
    findings: list[Finding] = []
    # The older host that it was compared with, to see what it silently lost.
    compared_with: str | None = None
    # For a refused cell: whether it runs cleanly when let through. None where that could not be told.
    works_if_admitted: bool | None = None
    surfaces: list[SurfaceUse] = []
    host_uses: HostUses | None = None
    # The picture that its findings name, as a PNG.
    screenshot: bytes | None = None

    @property
    def fails(self) -> bool:
        return self.verdict in ("broken", "refused", "flaky")

    @property
    def is_judged(self) -> bool:
        return self.works_if_admitted is not None if self.verdict == "refused" else self.verdict != "unknown"

    @property
    def works(self) -> bool:
        """A refusal alone does not count against it, since `engines.dsh` would mend that."""
        return self.verdict == "pass" or bool(self.works_if_admitted)


class Support(msgspec.Struct, frozen=True, kw_only=True):
    """The hosts that a plugin claims, beside those that it works on."""

    name: str
    version: str
    # Where it is a folder in the repository that the command ran in: its path from the root, for annotations.
    folder: str | None = None
    # The range that DSH's version gate reads from its manifest, and the field that it comes from.
    declared: str | None = None
    declared_in: str | None = None
    # Both among the hosts of this matrix.
    declared_on: list[str] = []
    works_on: list[str] = []
    # The `engines.dsh` to write. None where it works nowhere, or where cells are missing.
    engines: str | None = None
    # The rest is for a catalogue. As its index names it.
    spec: str | None = None
    # Packages, services and `row:ID`s: those that it has for others, and those that it failed without.
    gives: list[str] = []
    lacks: list[str] = []


class ProfileSupport(msgspec.Struct, frozen=True, kw_only=True):
    # As the user wrote it.
    name: str
    # The hosts on which all of it passes.
    works_on: list[str]


class HostChanges(msgspec.Struct, frozen=True, kw_only=True):
    baseline: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    changes: list[Change]


class RootCause(msgspec.Struct, frozen=True, kw_only=True):
    # Whether its plugins ran on an older host without this error.
    is_new: bool
    # Where the hosts' diff has it.
    change: Change | None = None
    # The part of the host that is changed or missed, such as a "service", or "error" with its words.
    # Empty where only the rule is known.
    what: str = ""
    name: str = ""
    rules: list[str]
    hosts: list[str]
    plugins: list[str]


class Shift(msgspec.Struct, frozen=True, kw_only=True):
    plugin: str
    host: str
    # The cell of the last run that it is compared with.
    last_host: str
    was: CellVerdict


class Since(msgspec.Struct, frozen=True, kw_only=True):
    broken: list[Shift]
    mended: list[Shift]


class Matrix(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    command: Literal["matrix"] = "matrix"
    # Where the plugins are those of a user's profile, judged together.
    profile: ProfileSupport | None = None
    # Oldest first. A cell names a host by its `version`, or as `requested` where it could not be had.
    hosts: list[HostSummary]
    plugins: list[Support]
    cells: list[Cell]
    causes: list[RootCause] = []
    # With --since.
    since: Since | None = None
    # `I/N`, where this holds only a share of the cells.
    shard: str | None = None
    # The same for all shards of one run.
    run: str = ""
    host_changes: list[HostChanges] = []
    checks: list[Check] = []
    isolation: list[str] = []
    notes: list[str] = []
    seconds: float

    @property
    def host_names(self) -> list[str]:
        return [host.name for host in self.hosts]

    @property
    def is_catalogue(self) -> bool:
        return any(plugin.spec for plugin in self.plugins)

    def rows(self) -> dict[str, list[Cell]]:
        """The cells, by plugin."""
        rows: dict[str, list[Cell]] = {plugin.name: [] for plugin in self.plugins}
        for cell in self.cells:
            rows.setdefault(cell.plugin, []).append(cell)
        return rows

    @property
    def exit_code(self) -> int:
        if any(cell.fails for cell in self.cells):
            return 1
        lacks_cells = not self.shard and len(self.cells) < len(self.plugins) * len(self.hosts)
        return 3 if lacks_cells or any(cell.verdict == "unknown" for cell in self.cells) else 0
