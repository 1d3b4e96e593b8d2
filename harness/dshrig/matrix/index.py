"""Read a catalogue: DSH's market index, or a list of specs. It is a stranger's file, so it names no path."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import nodesemver

from dshrig.base.errors import InputError
from dshrig.hosts.versions import oldest_first
from dshrig.inputs.user_files import parse_json, read_text
from dshrig.javascript.packages import PACKAGE_NAME
from dshrig.plugins.repository import SHORTHAND, parse_repository
from dshrig.plugins.sources import Source, locate, locate_all
from dshrig.storage.identity import checksum, digest
from dshrig.tools.toolchain import without_credentials

MAX_INDEX_BYTES = 256 * 2**20
# To npm, a version that starts with a dot is a folder, and whatever ends like a tarball is a file.
_NPM = re.compile(
    rf"(?!.*\.(?i:tgz|tar\.gz|tar)$)(?:npm:)?({PACKAGE_NAME.pattern}(@(?! *\.)[\w.~^<>=*|+ -]+)?)", re.ASCII
)
_NAMED = re.compile(rf"{PACKAGE_NAME.pattern}@(?=(npm|github|gitlab|bitbucket|git[+\w]*|https?):)")
_URL = re.compile(r"https?://\S+")
_COMMENT = re.compile(r"(^|\s)#.*")
# What npm serves itself is asked of the registry that the user has set, which may mirror it.
_NPMS_OWN = re.compile(r"|https://[\w.]+\.npmjs\.org")


class _Npm(msgspec.Struct, tag="npm"):
    registry: str = ""


class _Git(msgspec.Struct, tag="git"):
    url: Annotated[str, msgspec.Meta(pattern=r"^https://[^#\s]+$")]
    commit: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}$")]
    path: Annotated[str, msgspec.Meta(pattern=r"^[\w.@+/-]*$")] = ""


class _Version(msgspec.Struct):
    version: str
    source: _Npm | _Git


class _Listed(msgspec.Struct):
    name: str
    versions: Annotated[list[_Version], msgspec.Meta(min_length=1)]


class _Market(msgspec.Struct):
    format: Literal[1]
    plugins: list[Any]


@dataclass(frozen=True)
class Entry:
    spec: str
    # What a market index says that it is.
    name: str = ""
    version: str = ""
    # Why the index's words for it cannot be used.
    problem: str | None = None
    # Only for what the user named beside the index.
    located: Source | None = None

    @property
    def label(self) -> str:
        return without_credentials(self.spec)

    def source(self) -> Source:
        """A git repository is checked out now."""
        if self.problem:
            raise InputError(self.problem)
        if self.located:
            return self.located
        spec = self.spec[named.end() :] if (named := _NAMED.match(self.spec)) else self.spec
        if found := _NPM.fullmatch(spec):
            return Source("npm", self.label, found[1])
        spec = f"github:{spec}" if SHORTHAND.fullmatch(spec) else spec
        repository = parse_repository(spec)
        # Not over ssh either, which would show the user's keys to a server of the stranger's choice.
        if repository and _URL.fullmatch(repository.url):
            return locate(spec)
        if _URL.fullmatch(spec):
            return Source("url", self.label, spec)
        raise InputError(
            f"{self.label!r} is no npm package, and no repository or tarball on the web. An index cannot "
            "use this machine's files or keys: put those on the command line."
        )

    def identity(self) -> str:
        """The same on any machine. What is on this disk may change, so it goes by content."""
        if not (self.located and self.located.kind in ("tarball", "directory")):
            return digest(self.label, self.name, self.version)
        root = Path(self.located.location)
        return digest({path.relative_to(root).as_posix(): _checksum(path) for path in _files(root)})


@dataclass(frozen=True)
class Index:
    entries: list[Entry]
    # As it was read, where it is a market index.
    market: dict[str, Any] | None = None


def read_index(path: Path, beside: Sequence[str] = ()) -> Index:
    text = read_text(path, MAX_INDEX_BYTES)
    # No spec starts with a bracket, so JSON under a comment is not taken for a list.
    document = parse_json(text, path) if re.search(r"^[ \t]*[{\[]", text, re.MULTILINE) else None
    if isinstance(document, dict):
        try:
            listed = msgspec.convert(document, _Market).plugins
        except msgspec.ValidationError as error:
            raise InputError(f"{path} is no market index of format 1: {error}.") from error
        entries = [_newest(one, position) for position, one in enumerate(listed)]
    else:
        lines = text.splitlines() if document is None else document
        if not all(isinstance(line, str) for line in lines):
            raise InputError(f"{path} is a JSON list, so each of its items must be a spec in quotes.")
        entries = [Entry(spec) for line in lines if (spec := _spec_in(line))]
    entries += [Entry(source.label, located=source) for source in locate_all(beside)]
    if not entries:
        raise InputError(f"{path} names no plugin. Write one spec a line, or name a market index.")
    return Index(list(dict.fromkeys(entries)), document if isinstance(document, dict) else None)


def _spec_in(line: str) -> str:
    """A spreadsheet adds quotes and empty columns, and joined files have a BOM in their middle."""
    return _COMMENT.sub("", line.replace("\ufeff", "").strip().strip("\"',;\t")).strip().strip("\"',;\t")


def _newest(raw: object, position: int) -> Entry:
    place = f"plugins[{position}]"
    try:
        listed = msgspec.convert(raw, _Listed)
        if not PACKAGE_NAME.fullmatch(listed.name):
            raise msgspec.ValidationError("its name is no package's")
        if not all(nodesemver.parse(one.version, loose=False) for one in listed.versions):
            raise msgspec.ValidationError("one of its versions is not exact")
    except msgspec.ValidationError as error:
        name = raw.get("name") if isinstance(raw, dict) else None
        problem = f"The index's {place} cannot be read: {error}. Correct it."
        return Entry(place, name if isinstance(name, str) else "", problem=problem)
    sources = {one.version: one.source for one in listed.versions}
    name, version = listed.name, oldest_first(sources)[-1]
    source = sources[version]
    if isinstance(source, _Git):
        folder = f"&path:/{source.path}" if source.path else ""
        spec = f"git+{source.url.removesuffix('.git')}.git#{source.commit}{folder}"
    elif _NPMS_OWN.fullmatch(registry := source.registry.rstrip("/")):
        spec = f"{name}@{version}"
    else:
        # The usual registry may have another's package of this name.
        spec = f"{registry}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
    return Entry(spec, name, version)


def _files(root: Path) -> Iterator[Path]:
    yield from filter(Path.is_file, [root])
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _checksum(path: Path) -> str:
    try:
        return checksum(path).hex()
    except OSError:
        return ""
