"""The files that a package's entries reach, and the imports between them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from tree_sitter import Node

from dshrig.inputs.manifest import Manifest
from dshrig.javascript.files import module_file, offered_name
from dshrig.javascript.packages import split_specifier
from dshrig.javascript.scopes import Scopes
from dshrig.javascript.source import LANGUAGES, At, Source
from dshrig.javascript.syntax import (
    arguments,
    has_token,
    literal,
    parts,
    plain_name,
)

WHOLE = "*"


class Link(NamedTuple):
    """One name, or the whole module, that a statement takes from another module."""

    specifier: str
    imported: str
    # The name that it is bound to, or the call that loads it. The statement, for a re-export.
    at: At
    # What a re-export calls it.
    exported: str = ""


class Gap(NamedTuple):
    """What could not be read."""

    what: Literal["file", "syntax", "import"]
    at: At
    reason: str


class Program:
    def __init__(self, package: Path, manifest: Manifest | None) -> None:
        self._package = package
        self._manifest = manifest
        self._by_path: dict[Path, Source] = {}
        self._targets: dict[tuple[Path, str], Path | None] = {}
        self.sources: list[Source] = []
        self.scopes: dict[Source, Scopes] = {}
        self.links: dict[Source, list[Link]] = {}
        self.importers: dict[Source, list[Link]] = defaultdict(list)
        self.gaps: list[Gap] = []

    @classmethod
    def of_files(cls, files: Mapping[str, Path]) -> "Program":
        """Single modules by their names, none of whose imports is opened."""
        program = cls(Path(), None)
        for name, path in files.items():
            if path.suffix in LANGUAGES:
                source = Source(path.parent, path)
                source.file = name
                program._add(source)
                program._follow(source)
        return program

    def is_own(self, specifier: str) -> bool:
        name = self._manifest.name if self._manifest else None
        return specifier.startswith(".") or split_specifier(specifier)[0] == name

    def load(self, specifier: str, importer: Source | None = None) -> Source | None:
        """The package's own module, with all that it imports."""
        known = len(self.sources)
        found = self._open(specifier, importer)
        while known < len(self.sources):
            self._follow(self.sources[known])
            known += 1
        return found

    def _path(self, specifier: str, importer: Source | None) -> Path | None:
        if self._manifest is None:
            return None
        folder = importer.path.parent if importer else self._package
        if (folder, specifier) not in self._targets:
            path = None
            if specifier.startswith("."):
                path = module_file(self._package, folder, specifier)
            elif self.is_own(specifier):
                name = offered_name(self._package, self._manifest, split_specifier(specifier)[1])
                path = module_file(self._package, self._package, name) if name else None
            self._targets[folder, specifier] = path
        return self._targets[folder, specifier]

    def _open(self, specifier: str, importer: Source | None) -> Source | None:
        path = self._path(specifier, importer)
        if path is None or path.suffix not in LANGUAGES:
            return None
        if path not in self._by_path:
            self._add(Source(self._package, path))
        return self._by_path[path]

    def _add(self, source: Source) -> None:
        self._by_path[source.path] = source
        self.sources.append(source)
        self.scopes[source] = Scopes(source)

    def _follow(self, source: Source) -> None:
        if source.refusal:
            self.gaps.append(Gap("file", At(source, source.root), source.refusal))
        elif error := source.syntax_error():
            self.gaps.append(Gap("syntax", At(source, error), "The file could not be parsed here."))
        self.links[source] = [*_static_links(source), *_loading_calls(source)]
        for link in self.links[source]:
            if target := self._open(link.specifier, source):
                self.importers[target].append(link)
            elif link.specifier.startswith(".") and self._path(link.specifier, source) is None:
                self.gaps.append(Gap("import", link.at, f"{link.specifier} is not in the package."))


def _static_links(source: Source) -> Iterator[Link]:
    for statement in source.root.named_children:
        specifier = literal(statement.child_by_field_name("source"))
        if specifier is None or has_token(statement, "type"):
            continue
        at = At(source, statement)
        clause = parts(statement)[0]
        if clause.type == "import_clause":
            yield from (Link(specifier, name, at.to(local)) for name, local in _imported(clause))
        elif clause.type == "export_clause":
            for each in parts(clause):
                if not has_token(each, "type"):
                    yield Link(specifier, plain_name(each.children[0]), at, plain_name(each.children[-1]))
        elif clause.type == "namespace_export":
            yield Link(specifier, WHOLE, at, plain_name(clause.children[-1]))
        elif statement.type == "export_statement":
            yield Link(specifier, WHOLE, at, WHOLE)
        else:
            yield Link(specifier, "", at)


def _imported(clause: Node) -> Iterator[tuple[str, Node]]:
    for part in parts(clause):
        if part.type == "identifier":
            yield "default", part
        elif part.type == "namespace_import":
            yield WHOLE, part.children[-1]
        else:
            for each in parts(part):
                if each.type == "import_specifier" and not has_token(each, "type"):
                    yield plain_name(each.children[0]), each.children[-1]


def _loading_calls(source: Source) -> Iterator[Link]:
    for loader in ("import", "require"):
        if f"{loader}(".encode() not in source.data:
            continue
        for word in source.words(loader):
            call = next((n for n in source.ancestors(word)[:2] if n.type == "call_expression"), None)
            if call and call.start_byte == word.start_byte:
                for specifier in filter(None, map(literal, arguments(call)[:1])):
                    yield Link(specifier, WHOLE, At(source, call))
