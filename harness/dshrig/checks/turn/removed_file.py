"""Plugins that read conversations from the disk find none once the host names their files otherwise."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.load.logged_error import has_run
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.tripwires.source import read_source
from dshrig.checks.turn.conversation import conversations_in
from dshrig.checks.turn.result import NAME
from dshrig.javascript.syntax import above, field_text
from dshrig.plugins.host_half import host_side_files
from dshrig.plugins.reading import mentions, quoted_in

# A name with a version in it, written out or as a pattern, or a test of the name's end alone.
_ANY_VERSION = re.compile(rb"""session[\\(?:]*\.v|(?<!\+)(?<!\+ )["'`]\.jsonl(\.\w+)?["'`]|\\\.jsonl""")
_HAS_MEMBER = re.compile(r"\((typeof )?[\w$]+(\??\.[\w$]+)+( ?===? ?.function.)?\)")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not (baseline and has_run(baseline) and (new := _names(target))):
        return
    gone = quoted_in(target.plugin, _names(baseline) - new)
    files = host_side_files(target.plugin) if gone and mentions(target.plugin, "sessions") else {}
    if any(_ANY_VERSION.search(path.read_bytes()) for path in files.values()):
        return
    for file, path in files.items():
        source = read_source(path)
        for name in gone:
            heirs = tuple(sorted(one for one in new if one.endswith(PurePosixPath(name).suffix)))
            for word in source.words(name) if source else ():
                line = word.start_point.row + 1
                yield Problem(
                    subject=(name, file, line),
                    severity="note" if any(map(_is_last_resort, above(word))) else "error",
                    cause=Cause("no-file", name=name, host=version(target)),
                    remedy=Remedy("ask-host", candidates=heirs),
                    place=(file, line),
                    is_certain=True,
                )


def _is_last_resort(node: Node) -> bool:
    """Such code may be the way round for another release."""
    if node.type == "else_clause" and node.parent:
        return bool(_HAS_MEMBER.fullmatch(field_text(node.parent, "condition")))
    return node.type == "catch_clause"


def _names(case: Case) -> set[str]:
    stored = conversations_in(case.boot.control.seen)
    return {PurePosixPath(file).name for conversation in stored for file in conversation.files}


RULE = Rule(
    "removed-file",
    "It reads conversations only from files that the target still writes",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
)
