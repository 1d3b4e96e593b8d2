"""Join the shards of one run."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from dshrig.base.errors import InputError
from dshrig.matrix import ties
from dshrig.matrix.coverage import joint_changes, joint_checks, joint_isolation
from dshrig.matrix.job import Row
from dshrig.matrix.ranges import with_results
from dshrig.matrix.rows import named_apart, unknown_cell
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
    supports = [
        max(views, key=lambda plugin: (len(plugin.declared_on), bool(plugin.gives)))
        for views in zip(*(part.plugins for part in parts), strict=True)
    ]
    found = {}
    for part in parts:
        own, renamed = part.rows(), dict(zip(part.host_names, names, strict=True))
        for position, plugin in enumerate(part.plugins):
            for cell in own[plugin.name]:
                found[position, renamed[cell.host]] = replace(cell, host=renamed[cell.host])
                # Only the shard that has installed an entry knows its name.
                supports[position] = plugin if plugin.spec else supports[position]
    everyone = range(len(supports))
    grid = list(product(everyone, names))
    homes = {}
    for number in range(1, count + 1):
        share = Shard(number, count).share
        reason = f"Shard {number}/{count} has no result for it. Run that shard, and merge again."
        for position, host in product(share(everyone), names) if parts[0].is_catalogue else share(grid):
            homes[position] = number
            found.setdefault((position, host), unknown_cell(supports[position].name, host, reason))
    givers = ties.givers(dict(enumerate(supports)))
    rows = []
    for position, support in enumerate(supports):
        cells = list(_consistent([found[position, name] for name in names]))
        if apart := [
            givers[one] for one in support.lacks if homes[givers.get(one, position)] != homes[position]
        ]:
            other = supports[apart[0]].name
            reason = f"It needs {other}, which is in another shard. Run a matrix of these two."
            cells = [one if one.works else unknown_cell(one.plugin, one.host, reason) for one in cells]
        rows.append(Row(support=with_results(support, hosts, cells), cells=cells))
    rows = named_apart(rows)
    missing = [f"{number}/{count}" for number in range(1, count + 1) if number not in shards]
    notes = [f"These shards are missing: {', '.join(missing)}."] if missing else []
    return Matrix(
        hosts=hosts,
        plugins=[row.support for row in rows],
        cells=[cell for row in rows for cell in row.cells],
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
        plugins = tuple(bool(plugin.spec) or plugin.name for plugin in part.plugins)
        runs.add((part.run, shard.count, len(part.hosts), plugins))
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
    baseline, failing = None, {cell.host for cell in row if cell.verdict == "broken"}
    for cell in row:
        if cell.works and baseline and cell.compared_with != baseline:
            reason = f"Its shard did not see it work on {baseline}, as another did. Run that shard again."
            yield unknown_cell(cell.plugin, cell.host, reason)
        else:
            yield cell
        if cell.works and not baseline:
            baseline = cell.host if cell.compared_with in (None, *failing) else cell.compared_with
