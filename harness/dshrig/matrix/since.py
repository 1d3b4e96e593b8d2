"""Compare a matrix with an earlier one."""

from dshrig.hosts.versions import oldest_first
from dshrig.matrix.ranges import version_of
from dshrig.reports.matrix import Matrix, Shift, Since

# A flaky or unknown cell shows no change, in either run.
_SURE = ("pass", "broken", "refused")


def since(last: Matrix, matrix: Matrix) -> Since:
    before = {(cell.plugin, cell.host): cell.verdict for cell in last.cells}
    ran = [host.name for host in last.hosts if not host.problem]
    counterparts = {host: _counterpart(host, ran) for host in matrix.host_names}
    found = Since(broken=[], mended=[])
    for cell in matrix.cells:
        host = counterparts.get(cell.host, "")
        was = before.get((cell.plugin, host))
        if was and was in _SURE and cell.verdict in _SURE and (was == "pass") == cell.fails:
            shift = Shift(plugin=cell.plugin, host=cell.host, last_host=host, was=was)
            (found.broken if cell.fails else found.mended).append(shift)
    return found


def _counterpart(host: str, last: list[str]) -> str:
    """A new release is compared with the one before it."""
    if host in last or not version_of(host):
        return host
    order = oldest_first([host, *filter(version_of, last)])
    return order[max(0, order.index(host) - 1)]
