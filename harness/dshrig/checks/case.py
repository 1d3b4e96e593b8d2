"""What a rule looks at: one plugin in one trial, and who did what there."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dshrig.hosts.host import Host
from dshrig.javascript.packages import split_specifier
from dshrig.plugins.plugin import Plugin
from dshrig.trial.control import Control
from dshrig.trial.observation import BrokenImport, Contribution, Fiber, Frame, Observation, Origin, Row, Skip

Place = tuple[str | None, int | None]


@dataclass(frozen=True, eq=False)
class Boot:
    """A trial that has run."""

    host: Host
    control: Control
    plugins: tuple[Plugin, ...]
    seen: Observation

    def owner(self, origin: Origin) -> Plugin | None:
        """The plugin whose row or code this came from. None for the host."""
        for row_id in origin.rows:
            if owner := self._row_owners.get(row_id):
                return owner
        return self.author(origin.frames)

    def author(self, frames: Iterable[Frame]) -> Plugin | None:
        """The plugin whose own code is innermost on a stack. Shared libraries do not count."""
        for frame in frames:
            for plugin in self.plugins:
                if plugin.own_file(frame.path):
                    return plugin
        return None

    @cached_property
    def damage(self) -> list[Row]:
        """The host's own rows that run when it is empty, and do not here. The failed ones come first."""
        healthy = {row.id for row in self.control.seen.rows if row.state == "active"}
        skipped = {skip.row for skip in self.seen.skips}
        states = ("failed", "pending") if self.seen.settled else ("failed",)
        rows = [row for row in self.seen.rows if row.id in healthy and row.id not in self._row_owners]
        damaged = [row for row in rows if row.state in states or row.id in skipped]
        return sorted(damaged, key=lambda row: row.state == "pending")

    @property
    def sound(self) -> bool:
        """Whether the host came up whole, so that a plugin with no finding has really passed."""
        return self.seen.ending == "ready" and not self.damage and not self.seen.stage_failures

    @cached_property
    def _row_owners(self) -> dict[str, Plugin]:
        host_modules = {row.id: row.module for row in self.control.seen.rows}
        owners = {}
        for row in self.seen.rows:
            if host_modules.get(row.id) == row.module and all(
                row.id not in p.inserted_ids for p in self.plugins
            ):
                continue
            package = split_specifier(row.module.removeprefix("<profile>/node_modules/"))[0]
            claimants = [plugin for plugin in self.plugins if row.id in plugin.inserted_ids] or [
                plugin
                for plugin in self.plugins
                if any(
                    inserted.inserted and not inserted.id and inserted.module == row.module
                    for inserted in plugin.rows
                )
            ]
            named = [plugin for plugin in claimants or self.plugins if plugin.name == package]
            # A row that a plugin's code creates belongs to that plugin, through the rows above it.
            if claimants or (named and len(row.rows) <= 2):
                owners[row.id] = (named or claimants)[-1]
        return owners


@dataclass(frozen=True, eq=False)
class Case:
    plugin: Plugin
    boot: Boot
    # How the host's version gate turned it away, before it was let through for this trial.
    refusal: Skip | None = None
    # Set once trials with fewer plugins have shown that this one is needed for the host to fail.
    accused: bool = False

    @property
    def seen(self) -> Observation:
        return self.boot.seen

    def owns(self, origin: Origin) -> bool:
        return self.boot.owner(origin) is self.plugin

    @cached_property
    def rows(self) -> list[Row]:
        return [row for row in self.seen.rows if self.owns(row)]

    @cached_property
    def fibers(self) -> list[Fiber]:
        return [fiber for fiber in self.seen.fibers if self.owns(fiber)]

    @cached_property
    def contributions(self) -> list[Contribution]:
        return [added for added in self.seen.accepted if self.owns(added)]

    @cached_property
    def rejections(self) -> list[Contribution]:
        return [added for added in self.seen.contributions if added.rejected and self.owns(added)]

    @property
    def left_out(self) -> bool:
        """Whether the host skipped its bundle, or stopped before it read any."""
        skipped = any(skip.bundle in self.plugin.bundles for skip in self.seen.skips)
        return skipped or not self.seen.rows

    def place(self, origin: Origin | None, row_id: str | None = None) -> Place:
        """The innermost line of the plugin's own code, or else the line of its patch that has the row."""
        for frame in origin.frames if origin else ():
            if file := self.plugin.own_file(frame.path):
                return file, frame.line
        ids = (row_id, *(origin.rows if origin else ()))
        patched = next(
            (row for wanted in ids if wanted for row in self.plugin.rows if row.id == wanted), None
        )
        return (patched.file, patched.line) if patched else (None, None)

    def fault_place(self, fault: Origin | None, owner: Origin) -> Place:
        """Where it was thrown or, if that is nowhere in the plugin, the place of the thing that failed."""
        thrown_at = self.place(fault)
        return thrown_at if thrown_at[0] else self.place(owner)

    def import_place(self, row: Row, broken: BrokenImport) -> Place:
        if broken.at is None:
            return self.place(row)
        # A line in one of its libraries is given as it would lie in the plugin's own checkout.
        return broken.at.path.removeprefix(self.plugin.folder), broken.at.line
