"""A plugin's own scripts, rewritten. The result is kept on disk by content."""

import bisect
import codecs
import re
from contextlib import suppress

from msgspec import Struct
from tree_sitter import Node, Parser

from dshrig.checks.trace.sites import Rewriter, Site
from dshrig.javascript.modules import JAVASCRIPT
from dshrig.plugins.plugin import Plugin, per_plugin
from dshrig.storage.identity import code_digest, digest
from dshrig.storage.recent import recent_value
from dshrig.tools.compiles import goals
from dshrig.trial.setup import files_of

MAX_FILE_BYTES = 4 * 2**20
MAX_PLUGIN_BYTES = 8 * 2**20
_SCRIPT = re.compile(r"(?!(.*/)?(tests?|__tests__|node_modules)/).*(?<!\.test)(?<!\.spec)(?<!\.min)\.[cm]?js")
# How rolldown and esbuild name the module that follows.
_MODULE = re.compile(rb"^[ \t]*//(?:#region (\S+)|#endregion| (\S+\.[cm]?[jt]sx?)\r?$)", re.MULTILINE)
# The grammar may take these for variables, as in `await (a).b` or before a line break.
# It cannot mistake their stand-ins, which are as long and bind alike.
_KEYWORDS = {b"await": b"void ", b"let": b"var"}
_KEYWORD = re.compile(b"|".join(_KEYWORDS))


class Script(Struct, frozen=True):
    # Under the profile.
    path: str
    # The global that it calls.
    recorder: str
    code: str
    sites: list[Site]


@per_plugin
def scripts_of(plugin: Plugin) -> list[Script]:
    files = dict(files_of(plugin))
    own = [place for place in files if _SCRIPT.fullmatch(plugin.own_file(place) or "")]
    sizes = {place: files[place].stat().st_size for place in own if not files[place].is_symlink()}
    contents, room = {}, MAX_PLUGIN_BYTES
    for place in sorted(sizes, key=lambda place: (sizes[place], place)):
        if sizes[place] <= MAX_FILE_BYTES and (room := room - sizes[place]) >= 0:
            contents[place] = files[place].read_bytes().removeprefix(codecs.BOM_UTF8)
    return recent_value("traced", digest(code_digest(), contents), list[Script], lambda: rewritten(contents))


def rewritten(contents: dict[str, bytes]) -> list[Script]:
    """Only those that V8 compiles just as it does the file. The others run as they are."""
    scripts = [script for place, code in contents.items() if (script := rewrite(place, code))]
    found = goals([code for one in scripts for code in (contents[one.path].decode(), one.code)])
    return [one for one, old, new in zip(scripts, found[::2], found[1::2], strict=True) if old and old == new]


def rewrite(path: str, code: bytes) -> Script | None:
    """None for what cannot be read for sure, which then runs as it is."""
    root = _parse(code)
    headings = list(_MODULE.finditer(code))
    starts = [heading.start() for heading in headings]
    libraries = [False, *(b"node_modules/" in heading[0] for heading in headings)]

    def is_foreign(statement: Node) -> bool:
        first, last = (bisect.bisect(starts, position) for position in statement.byte_range)
        return all(libraries[first : last + 1])

    recorder = f"__dshrig_{digest(path)[:10]}"
    rewriter = Rewriter(recorder, is_foreign)
    with suppress(RecursionError, SyntaxError, UnicodeDecodeError):
        if not root.has_error:
            return Script(path, recorder, rewriter.rewritten(code, root).decode(), rewriter.sites)
    return None


def _parse(code: bytes) -> Node:
    root = Parser(JAVASCRIPT).parse(code).root_node

    def unmistakable(word: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*word.span())
        is_mistaken = node and node.type == "identifier" and node.byte_range == word.span()
        return _KEYWORDS[word[0]] if is_mistaken else word[0]

    masked = _KEYWORD.sub(unmistakable, code)
    return root if masked == code else _parse(masked)
