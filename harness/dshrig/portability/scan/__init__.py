"""Tell, without running it, how much of a DSH plugin works outside DSH."""

from pathlib import Path

from dshrig.errors import Unavailable
from dshrig.portability.scan.model import PackageScan, Rules, Seam

__all__ = ["PackageScan", "Rules", "Seam", "scan_package"]


def scan_package(folder: Path, rules: Rules = "default") -> PackageScan:
    raise Unavailable(f"The {rules} rules cannot scan {folder} yet.")
