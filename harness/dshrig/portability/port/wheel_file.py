"""Write a standalone folder and the adapter as a wheel whose bytes depend on their content alone."""

import re
import stat
from collections.abc import Collection
from importlib import metadata
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipInfo

from packaging.version import Version
from wheel.wheelfile import WheelFile

from dshrig.base.errors import InputError
from dshrig.portability.port.adapter_copy import adapter_files, adapter_licence, requirements
from dshrig.portability.port.bundled import platform_tag
from dshrig.portability.port.launch import STANDALONE_FOLDER
from dshrig.reference.adapter.served_plugin import ServedPlugin
from dshrig.reports.inert import one_line

_SEMVER = re.compile(r"v?(\d+\.\d+\.\d+)(?:-([0-9A-Za-z.-]+))?(?:\+([0-9A-Za-z.-]+))?", re.ASCII)
_PYTHON_STAGE = re.compile(r"(alpha|beta|rc|dev)\.?\d*")
_UNIX = 3


class _FixedWheel(WheelFile):
    """Every entry, the RECORD too, has the same date, and one of two modes."""

    programs: Collection[str] = ()

    def writestr(self, *given: Any, **_: Any) -> None:
        name, data = given[:2]
        entry = ZipInfo(name)
        entry.create_system = _UNIX
        entry.external_attr = (stat.S_IFREG | (0o755 if name in self.programs else 0o644)) << 16
        super().writestr(entry, data, ZIP_DEFLATED)


def module_name(name: str) -> str:
    return name.replace("-", "_")


def python_version(version: str) -> str:
    """A prerelease stays one: Python would read 1.0.0-2 as later than 1.0.0."""
    if not (match := _SEMVER.fullmatch(version.strip())):
        raise InputError(f"The plugin's version {version!r} is not like 1.2.3. Correct its package.json.")
    release, stage, build = match.groups("")
    if _PYTHON_STAGE.fullmatch(stage):
        release, stage = f"{release}-{stage}", ""
    local = ".".join(re.findall(r"[0-9A-Za-z]+", f"{stage} {build}"))
    return str(Version(release + (".dev0" if stage else "") + (f"+{local}" if local else "")))


def write_wheel(
    folder: Path,
    name: str,
    served: ServedPlugin,
    files: dict[str, bytes],
    programs: set[str],
    about: dict[str, bytes],
) -> Path:
    """`files` and the executable `programs` are paths in the folder. `about` goes beside the metadata."""
    module, version, platform = module_name(name), python_version(served.version), platform_tag(files)
    about = {"licenses/dshrig.txt": adapter_licence(), **about}
    licensed = [path.removeprefix("licenses/") for path in about if path.startswith("licenses/")]
    info = {
        "METADATA": _lines(
            "Metadata-Version: 2.4",
            f"Name: {name}",
            f"Version: {version}",
            one_line(f"Summary: The DSH plugin {served.name} as an MCP server, on DSH {served.host}"),
            f"Requires-Python: {metadata.metadata('dshrig')['Requires-Python']}",
            *(f"Requires-Dist: {requirement}" for requirement in requirements()),
            *(f"License-File: {file}" for file in licensed),
        ),
        "WHEEL": _lines(
            "Wheel-Version: 1.0",
            f"Generator: dshrig {metadata.version('dshrig')}",
            f"Root-Is-Purelib: {'true' if platform == 'any' else 'false'}",
            f"Tag: py3-none-{platform}",
        ),
        "entry_points.txt": _lines("[console_scripts]", f"{name} = {module}.__main__:main"),
        **about,
    }
    code = adapter_files(module) | {f"{STANDALONE_FOLDER}/{path}": content for path, content in files.items()}
    path = folder / f"{module}-{version}-py3-none-{platform}.whl"
    with _FixedWheel(path, "w") as wheel:
        wheel.programs = {f"{module}/{STANDALONE_FOLDER}/{program}" for program in programs}
        for prefix, entries in ((module, code), (wheel.dist_info_path, info)):
            for entry, content in sorted(entries.items()):
                wheel.writestr(f"{prefix}/{entry}", content)
    return path


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
