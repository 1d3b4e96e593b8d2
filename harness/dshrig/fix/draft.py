"""A plugin's folder with some of its files changed, in memory."""

import difflib
import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from dshrig.fix import manifest
from dshrig.fix.manifest import Setting
from dshrig.fix.script import Edit, Script
from dshrig.inputs.manifest import Manifest, parse_manifest
from dshrig.javascript.source import LANGUAGES, MAX_SOURCE_BYTES
from dshrig.plugins.outputs import build_scripts

_NOT_THE_PLUGINS = re.compile(r"\..*|node_modules|coverage|tests?|__tests__|examples?|docs?")
_NO_CODE = re.compile(r".*\.(d|test|spec|config)\.[cm]?[jt]sx?")
_OUTPUT = re.compile(r"^[^/]*$|(^|/)(lib|dist|build|out|esm|cjs|client)/")
_BUILDERS_MARK = re.compile(rb"^\s*//(# sourceMappingURL=|#region | src/\S+\.[jt]sx?\r?$)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Draft:
    folder: Path
    changed: Mapping[str, bytes] = field(default_factory=dict)
    # Each file as it was first read, so that a later change on disk is noticed.
    originals: dict[str, bytes] = field(default_factory=dict)

    def read(self, file: str) -> bytes:
        if file not in self.originals:
            self.originals[file] = (self.folder / file).read_bytes()
        return self.changed.get(file, self.originals[file])

    def has(self, file: str) -> bool:
        """A link is never edited: it may lead out of the folder."""
        path = self.folder / file
        return path.is_file() and path.resolve() == path

    @cached_property
    def manifest(self) -> Manifest:
        return parse_manifest(self.read(manifest.FILE), manifest.FILE)

    @cached_property
    def scripts(self) -> dict[str, Script]:
        """Its source, and what has been built from that."""
        files = []
        for parent, folders, names in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if not _NOT_THE_PLUGINS.fullmatch(name))
            if Path(parent) == self.folder:
                folders[:] = filter(self._may_be_shipped, folders)
            paths = (Path(parent, name) for name in sorted(names) if not _NO_CODE.fullmatch(name))
            files += [path.relative_to(self.folder).as_posix() for path in paths if path.suffix in LANGUAGES]
        return {
            file: Script(file, self.read(file))
            for file in filter(self.has, files)
            if (self.folder / file).stat().st_size <= MAX_SOURCE_BYTES
        }

    def _may_be_shipped(self, folder: str) -> bool:
        """No gate would run an edit of the author's experiments and tools."""
        listed = self.manifest.get("files")
        if not isinstance(listed, list) or not (self.folder / "src").is_dir():
            return True
        tops = (
            str(one).removeprefix("./").partition("/")[0] for one in (*listed, self.manifest.string("main"))
        )
        return bool(re.search("src|client", folder)) or any(fnmatch(folder, top) for top in tops)

    def is_built(self, file: str) -> bool:
        """Whether a build would write over it."""
        sources = [one for one in self.scripts if one.startswith("src/") or self.scripts[one].is_typescript]
        if file not in self.scripts or file in sources or not sources:
            return False
        stem = posixpath.splitext(posixpath.basename(file))[0]
        has_namesake = any(re.search(rf"(^|/){re.escape(stem)}[./]", one) for one in sources)
        is_marked = _BUILDERS_MARK.search(self.scripts[file].code) or self.has(f"{file}.map")
        is_output = has_namesake and _OUTPUT.search(file)
        return bool(is_marked or (is_output and build_scripts(self.manifest)))

    def edited(self, changes: Iterable[Edit | Setting]) -> "Draft":
        """Edits count their places in this draft, and must not overlap."""
        unique, files = list(dict.fromkeys(changes)), dict(self.changed)
        edits = sorted((one for one in unique if isinstance(one, Edit)), key=lambda one: (one.start, one.end))
        for edit in reversed(edits):
            code = files.get(edit.file, self.read(edit.file))
            files[edit.file] = code[: edit.start] + edit.text + code[edit.end :]
        for setting in (one for one in unique if isinstance(one, Setting)):
            content = files.get(manifest.FILE, self.read(manifest.FILE))
            files[manifest.FILE] = manifest.with_setting(content, setting)
        changed = {file: code for file, code in files.items() if code != self.originals[file]}
        return Draft(self.folder, changed, self.originals)

    def lines_in(self, earlier: "Draft", file: str, line: int) -> tuple[range, bool]:
        """Where one of its lines was in an earlier draft, and whether it has been edited since."""
        if file in self.changed and self.read(file) != earlier.read(file):
            old, new = (draft.read(file).split(b"\n") for draft in (earlier, self))
            for tag, old_start, old_end, start, end in difflib.SequenceMatcher(None, old, new).get_opcodes():
                if start < line <= end:
                    if old_end - old_start != end - start:
                        return range(min(old_start + 1, old_end), old_end + 1), True
                    line += old_start - start
                    return range(line, line + 1), tag != "equal"
        return range(line, line + 1), False
