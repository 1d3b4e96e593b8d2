"""List every broken import behind a row that failed to load. Node stops at the first, and names no line."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dshrig.hosts.host import Host
from dshrig.javascript.graph import ModuleGraph, Unresolved
from dshrig.javascript.packages import HOST_SCOPE, split_specifier
from dshrig.trial.observation import BrokenImport, Frame


class ImportChecker:
    def __init__(self, host: Host, profile: Path) -> None:
        self._host = host
        self._profile = profile
        self._graph = ModuleGraph(
            profile, {name: package.directory for name, package in host.packages.items()}
        )

    def imported_packages(self, module: str) -> tuple[str, ...]:
        entry = self._entry(module)
        imports = self._graph.walk(entry) if isinstance(entry, Path) else ()
        return tuple(sorted({split_specifier(statement.specifier)[0] for _, statement, _ in imports}))

    def broken_imports(self, module: str) -> Iterator[BrokenImport]:
        entry = self._entry(module)
        if isinstance(entry, Unresolved):
            yield self._unresolved(None, module, entry, [])
        if not isinstance(entry, Path):
            return
        for file, statement, target in self._graph.walk(entry):
            path = file.relative_to(self._profile).as_posix()
            if isinstance(target, Unresolved):
                symbols = [symbol for symbol, _ in statement.symbols]
                yield self._unresolved(Frame(path, statement.line), statement.specifier, target, symbols)
            elif target and statement.symbols and (exports := self._graph.exports(target)) is not None:
                for symbol, line in statement.symbols:
                    if symbol not in exports:
                        yield BrokenImport(
                            at=Frame(path, line),
                            specifier=statement.specifier,
                            missing="export",
                            symbol=symbol,
                            found_in=self._moves([symbol], statement.specifier),
                        )

    def _entry(self, module: str) -> Path | Unresolved | None:
        return self._graph.resolve(module.replace(f"{self._profile.as_uri()}/", "./"), self._profile)

    def _unresolved(
        self, at: Frame | None, specifier: str, target: Unresolved, symbols: list[str]
    ) -> BrokenImport:
        is_local = target.path is not None and target.path.is_relative_to(self._profile)
        path = target.path.relative_to(self._profile).as_posix() if target.path and is_local else None
        found_in = self._moves(symbols, specifier)
        return BrokenImport(at=at, specifier=specifier, missing=target.missing, path=path, found_in=found_in)

    def _moves(self, symbols: list[str], specifier: str) -> dict[str, tuple[str, ...]]:
        return {symbol: packages for symbol in symbols if (packages := self._exporters(symbol, specifier))}

    def _exporters(self, symbol: str, specifier: str) -> tuple[str, ...]:
        if symbol == "default" or not specifier.startswith(HOST_SCOPE):
            return ()
        return tuple(
            name
            for name, entry in self._host_entries.items()
            # Searching the bytes first spares parsing hundreds of packages.
            if name != specifier
            and symbol.encode() in entry.read_bytes()
            and symbol in (self._graph.exports(entry) or ())
        )

    @cached_property
    def _host_entries(self) -> dict[str, Path]:
        return {
            name: entry
            for name, package in self._host.own_packages.items()
            if isinstance(entry := self._graph.resolve(name, package.directory), Path)
        }
