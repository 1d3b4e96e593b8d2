"""The exports of a host's own packages, read by loading each of their modules in a jailed Node."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dshrig.diff.jailed import PROBE, run_node, without_paths
from dshrig.diff.surface import Class, Member, Module, Package
from dshrig.diff.syntax import instance_fields
from dshrig.hosts.host import Host, HostPackage
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.javascript.resolve import package_file
from dshrig.storage.scratch import scratch
from dshrig.trial.setup import TrialHome

_SCRIPTS = (".js", ".mjs", ".cjs")
_NAME = re.compile(rb"""["'`]([a-z][\w-]*(?:[./][\w-]+)+|data-[\w-]+)["'`]""")
# It knows the words of earlier releases only to convert their files.
_CONVERTER = re.compile(r"-v\d+-to-v\d+$")
# A receiver may come before the name.
_EVENT = re.compile(
    rb"""\.(?:on|once|emit|parallel|serial|bail|waterfall)\(\s*(?:[\w$.]+(?:\([^()]*\))?,\s*)?"""
    rb"""["']([a-z][\w-]*(?:/[\w-]+)+)["']"""
)


class _LoadedClass(Class, frozen=True):
    # The name and source of the class and of each ancestor.
    lineage: tuple[tuple[str, str], ...] = ()


class _Loaded(msgspec.Struct):
    exports: dict[str, _LoadedClass | None] = {}
    unread: str | None = None


def read_packages(host: Host) -> dict[str, Package]:
    own = host.own_packages
    manifests = {name: read_manifest(package.directory) for name, package in own.items()}
    files = {name: dict(_entry_points(own[name].directory, manifest)) for name, manifest in manifests.items()}
    scripts = list(dict.fromkeys(file for found in files.values() for file in found.values() if file))
    modules = dict(zip(scripts, _load(host, scripts), strict=True))
    return {
        name: Package(
            {subpath: modules[file] if file else Module() for subpath, file in files[name].items()},
            tuple(manifest.names("dependencies", "peerDependencies")),
            _strings(_EVENT, own[name]),
        )
        for name, manifest in manifests.items()
    }


def declaration_files(host: Host) -> Iterator[Path]:
    for package in host.own_packages.values():
        for folder, inner, names in os.walk(package.directory):
            inner[:] = [name for name in inner if name != "node_modules"]
            yield from (Path(folder, name) for name in names if name.endswith((".d.ts", ".d.mts")))


def names_in(host: Host) -> frozenset[str]:
    packages = (package for name, package in host.own_packages.items() if not _CONVERTER.search(name))
    return frozenset().union(*(_strings(_NAME, package) for package in packages))


def _strings(pattern: re.Pattern[bytes], package: HostPackage) -> frozenset[str]:
    return frozenset(name.decode() for code in package.code() for name in pattern.findall(code))


def _entry_points(folder: Path, manifest: Manifest) -> Iterator[tuple[str, Path | None]]:
    """Each subpath, with its file where that is a script."""
    exports = manifest.get("exports")
    if exports is None and not manifest.string("main"):
        return
    subpaths = [key for key in exports if key.startswith(".")] if isinstance(exports, dict) else []
    for subpath in subpaths or ["."]:
        file = package_file(folder, manifest, subpath)
        if file is None or file.suffix not in _SCRIPTS:
            yield subpath, None
        elif "*" not in subpath:
            yield subpath, file
        else:
            head, _, tail = file.relative_to(folder).as_posix().partition("*")
            matches = sorted(folder.glob(f"{head}*{tail}"))
            for match in matches:
                star = match.relative_to(folder).as_posix().removeprefix(head).removesuffix(tail)
                yield subpath.replace("*", star), match


def _load(host: Host, files: list[Path]) -> list[Module]:
    modules: list[Module] = []
    with scratch("surface") as folder:
        home = TrialHome(folder)
        home.create()
        wanted, output = folder / "files.json", folder / "modules.jsonl"
        while len(modules) < len(files):
            wanted.write_text(json.dumps([str(file) for file in files[len(modules) :]]), "utf-8")
            output.write_bytes(b"")
            last_words = run_node(host, home, PROBE / "modules.mjs", wanted, output)
            with output.open("rb") as lines:
                modules += [_module(line, host, home) for line in lines if line.endswith(b"\n")]
            if len(modules) < len(files):
                modules.append(Module(unread=f"loading it ends Node: {last_words}"))
    return modules


def _module(line: bytes, host: Host, home: TrialHome) -> Module:
    loaded = msgspec.json.decode(line, type=_Loaded)
    return Module(
        {name: found and _with_fields(found) for name, found in loaded.exports.items()},
        loaded.unread and without_paths(loaded.unread, host, home),
    )


def _with_fields(loaded: _LoadedClass) -> Class:
    fields = {
        field: Member("field", name)
        for name, source in loaded.lineage
        for field in sorted(instance_fields(source))
    }
    return Class(loaded.name, fields | loaded.members, loaded.statics)
