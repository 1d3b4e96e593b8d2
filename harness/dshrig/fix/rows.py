"""The row by which a plugin's own patch file loads it."""

import posixpath
import re
from dataclasses import dataclass

from dshrig.fix.draft import Draft
from dshrig.fix.script import Edit

_ROW = r"^ +- id: *['\"]?([\w-]+)['\"]? *(?:#.*)?\r?\n(?: *#.*\n)* +name: *['\"]?{}['\"]? *(?:#.*)?\r?$"


@dataclass(frozen=True)
class Row:
    id: str
    file: str
    start: int

    def renamed(self, new: str) -> Edit:
        return Edit(self.file, self.start, self.start + len(self.id), new.encode())


def own_row(draft: Draft) -> Row | None:
    """None unless there is just one, in the usual layout."""
    file = posixpath.normpath(str(draft.manifest.get("dsh", "bundle", "patch")))
    pattern = _ROW.format(re.escape(draft.manifest.name)).encode()
    found = list(re.finditer(pattern, draft.read(file), re.MULTILINE)) if draft.has(file) else []
    return Row(found[0][1].decode(), file, found[0].start(1)) if len(found) == 1 else None
