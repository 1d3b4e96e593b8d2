"""A scan, as lines for a terminal."""

from collections.abc import Iterator

from dshrig.portability.scan.model import STATUSES, PackageScan, Scan

_SEAMS_PER_PACKAGE = 4
_SUPPORTS = ("unsupported", "host-bridged", "portable")


def scan_lines(scan: Scan) -> Iterator[str]:
    for package in scan.packages:
        if scan.mode == "package":
            yield from _in_full(package)
        else:
            yield _in_brief(package)
    yield ""
    if scan.mode == "checkout":
        counts = ", ".join(f"{scan.counts[status]} {status}" for status in STATUSES)
        yield f"{len(scan.packages)} package{'s' * (len(scan.packages) != 1)}: {counts}"
    yield f"Rules: {scan.rules}. Revision: {scan.revision or 'none'}"
    yield f"SHA-256: {scan.sha256}"


def _in_full(package: PackageScan) -> Iterator[str]:
    yield f"{package.name}: {package.status}"
    for seam in sorted(package.seams, key=lambda seam: _SUPPORTS.index(seam.support)):
        yield f"  {seam.support:<12}  {seam.name:<26}  {seam.file}:{seam.line}  {seam.reason}".rstrip()


def _in_brief(package: PackageScan) -> str:
    names = list(dict.fromkeys(seam.name for seam in package.unsupported))
    rest = len(names) - _SEAMS_PER_PACKAGE
    listed = ", ".join(names[:_SEAMS_PER_PACKAGE]) + (f" and {rest} more" if rest > 0 else "")
    return f"{package.status:<12}  {package.name}" + (f" ({listed})" if listed else "")
