"""Join the shards of one run."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from dshrig.base.errors import InputError
from dshrig.matrix.coverage import joint_changes, joint_checks, joint_isolation
from dshrig.matrix.ranges import with_results
from dshrig.matrix.rows import unknown_cell
from dshrig.matrix.shard import Shard, parse_shard
from dshrig.reports.matrix import Cell, Matrix
from dshrig.reports.model import Report


def merge(files: Mapping[Path, Report | Matrix]) -> Matrix:
    shards, count = _shards(files)
    parts = [shards[number] for number in sorted(shards)]
    # One machine may have had a host that another could not get, and so knows it by another name.
    hosts = [
        min(views, key=lambda host: (not host.version, bool(host.problem)))
        for views in zip(*(part.hosts for part in parts), strict=True)
    ]
    names = [host.name for host in hosts]
    plugins = [
        max(views, key=lambda plugin: len(plugin.declared_on))
        for views in zip(*(part.plugins for part in parts), strict=True)
    ]
    found = {
        (cell.plugin, name): replace(cell, host=name)
        for part in parts
        for cell in part.cells
        for name in [names[part.host_names.index(cell.host)]]
    }
    grid = [(plugin.name, name) for plugin in plugins for name in names]
    absent = {
        place: unknown_cell(
            *place, f"Shard {number}/{count} has no result for it. Run that shard, and merge again."
        )
        for number in range(1, count + 1)
        for place in Shard(number, count).share(grid)
        if place not in found
    }
    every = found | absent
    rows = {
        plugin.name: list(_consistent([every[plugin.name, name] for name in names])) for plugin in plugins
    }
    missing = [f"{number}/{count}" for number in range(1, count + 1) if number not in shards]
    notes = [f"These shards are missing: {', '.join(missing)}."] if missing else []
    return Matrix(
        hosts=hosts,
        plugins=[with_results(one, hosts, rows[one.name]) for one in plugins],
        cells=[cell for row in rows.values() for cell in row],
        run=parts[0].run,
        host_changes=joint_changes((changes for part in parts for changes in part.host_changes), names),
        checks=joint_checks(check for part in parts for check in part.checks),
        isolation=joint_isolation([part.isolation for part in parts if part.isolation]),
        notes=[*notes, *dict.fromkeys(note for part in parts for note in part.notes)],
        seconds=max(part.seconds for part in parts),
    )


def _shards(files: Mapping[Path, Report | Matrix]) -> tuple[dict[int, Matrix], int]:
    """The shards by number, and how many the run has."""
    shards: dict[int, Matrix] = {}
    runs = set()
    for path, part in files.items():
        if not isinstance(part, Matrix) or not part.shard:
            raise InputError(f"{path} is no shard. Name files that `dshrig matrix --shard I/N --json` wrote.")
        shard = parse_shard(part.shard)
        runs.add((part.run, shard.count, len(part.hosts), tuple(plugin.name for plugin in part.plugins)))
        if len(runs) > 1:
            raise InputError(
                f"{path} and {next(iter(files))} are shards of different runs. All must have the same "
                "plugins, hosts, settings, dshrig and number of shards."
            )
        if shard.number in shards:
            raise InputError(f"{path} holds shard {shard}, as another of the files does. Keep one of them.")
        hosts = set(part.host_names)
        named = [cell.host for cell in part.cells] + [
            name for one in part.host_changes for name in (one.baseline, one.target)
        ]
        if not hosts.issuperset(named):
            raise InputError(f"{path} speaks of a host that it does not list. Run that shard again.")
        shards[shard.number] = part
    return shards, shard.count


def _consistent(row: list[Cell]) -> Iterator[Cell]:
    """A shard that failed to find the plugin's baseline has not looked for silent breaks."""
    baseline = None
    for cell in row:
        if cell.works and baseline and cell.compared_with != baseline:
            reason = f"Its shard did not see it work on {baseline}, as another did. Run that shard again."
            yield unknown_cell(cell.plugin, cell.host, reason)
        else:
            yield cell
        baseline = baseline or (cell.compared_with or cell.host if cell.works else None)
