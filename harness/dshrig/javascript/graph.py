"""Follow imports from file to file, as they would resolve in a profile."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.modules import Import, Module, read_module
from dshrig.javascript.packages import find_package, is_file, split_specifier
from dshrig.javascript.resolve import package_file

# Node's built-in modules that may be imported without the `node:` prefix. That list is closed.
_BUILT_IN = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel
    dns domain events fs http http2 https inspector module net os path perf_hooks process punycode
    querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi
    worker_threads zlib""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Unresolved:
    missing: Literal["package", "file"]
    path: Path | None = None


class ModuleGraph:
    def __init__(self, home: Path, provided: Mapping[str, Path]) -> None:
        """Code under `home` finds packages there first, then among the `provided` ones."""
        self._home = home
        self._provided = provided
        self._modules: dict[Path, Module] = {}

    def module(self, path: Path) -> Module:
        if path not in self._modules:
            self._modules[path] = read_module(path)
        return self._modules[path]

    def resolve(self, specifier: str, folder: Path) -> Path | Unresolved | None:
        """What `specifier` means in `folder`. None for built-ins, and for forms that only Node can follow."""
        if specifier.startswith(("./", "../")):
            return _existing(folder / unquote(specifier.partition("#")[0].partition("?")[0]))
        name, subpath = split_specifier(specifier)
        if name in _BUILT_IN or ":" in name or not name or name.startswith("#"):
            return None
        boundary = self._home if folder.is_relative_to(self._home) else None
        package = find_package(name, folder, boundary) or self._provided.get(name)
        if package is None:
            return Unresolved("package")
        try:
            file = package_file(package, read_manifest(package), subpath)
        except InputError:
            return None
        return _existing(file) if file else Unresolved("file")

    def exports(self, path: Path) -> frozenset[str] | None:
        """Every name that the module exports, or None where that cannot be known for sure."""
        names: set[str] = set()
        files, seen = [path], {path}
        for file in files:
            module = self.module(file)
            if module.exports is None:
                return None
            names |= module.exports if file == path else module.exports - {"default"}
            for specifier in module.reexports:
                source = self.resolve(specifier, file.parent)
                if not isinstance(source, Path):
                    return None
                if source not in seen:
                    seen.add(source)
                    files.append(source)
        return frozenset(names)

    def walk(self, entry: Path) -> Iterator[tuple[Path, Import, Path | Unresolved | None]]:
        """Each static import that loading `entry` makes from code under `home`, with what it resolves to."""
        files, seen = [entry], {entry}
        for file in files:
            if not file.is_relative_to(self._home):
                continue
            for statement in self.module(file).imports:
                target = self.resolve(statement.specifier, file.parent)
                yield file, statement, target
                if isinstance(target, Path) and target not in seen:
                    seen.add(target)
                    files.append(target)


def _existing(path: Path) -> Path | Unresolved:
    normal = Path(os.path.normpath(path))
    return normal if is_file(normal) else Unresolved("file", normal)
