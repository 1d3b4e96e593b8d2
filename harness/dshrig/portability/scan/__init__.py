"""Tell, without running it, how much of a DSH plugin works outside DSH."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.files import package_folders
from dshrig.portability.scan import clat_rules
from dshrig.portability.scan.default_rules import scan_loaded
from dshrig.portability.scan.model import FORMAT, STATUSES, PackageScan, Rules, Scan, Seam, judged
from dshrig.portability.scan.revision import revision_of

__all__ = ["PackageScan", "Rules", "Scan", "Seam", "scan", "scan_package"]


def scan_package(folder: Path, rules: Rules = "default") -> PackageScan:
    package = folder.resolve()
    manifest = read_manifest(package)
    name = manifest.name or "."
    if rules == "clat-v2":
        return clat_rules.scan_entry(package, manifest, name)
    return scan_loaded(package, manifest, name, ".")


def scan(folder: Path, rules: Rules = "default", *, one_package: bool = False) -> Scan:
    root = folder.resolve()
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder. Name a checkout, or the folder of one package.")
    folders = [root] if one_package else list(package_folders(root))
    if not folders:
        raise InputError(f"{folder} holds no package.json. Name a checkout, or the folder of one package.")
    is_single = folders == [root]
    found = [scan_package(root, rules)] if is_single else _scan_each(root, folders, rules)
    packages = tuple(sorted(found, key=lambda package: (package.name, package.directory)))
    statuses = [package.status for package in packages]
    return Scan(
        format=FORMAT,
        rules=rules,
        mode="package" if is_single else "checkout",
        revision=revision_of(root),
        sha256=hashlib.sha256(msgspec.json.encode(packages)).hexdigest(),
        counts={
            "packages": len(packages),
            "candidates": len(packages) - statuses.count("not-plugin"),
            **{status: statuses.count(status) for status in STATUSES},
        },
        packages=packages,
    )


def _scan_each(root: Path, folders: list[Path], rules: Rules) -> Iterator[PackageScan]:
    for package in folders:
        directory = package.relative_to(root).as_posix()
        try:
            manifest = read_manifest(package)
        except InputError:
            if rules == "default":
                seam = Seam("unproven:manifest", "unsupported", "package.json", 1, "It is not a JSON object.")
                yield judged(directory, directory, [seam], is_plugin=True)
            continue
        name = manifest.name or directory
        if rules == "clat-v2":
            yield clat_rules.scan_folders(package, name, directory)
        else:
            yield scan_loaded(package, manifest, name, directory)
