"""A script's keywords and operators, with a placeholder for each command, and tree-sitter's tree of them.

The grammar never sees a word. On real text it loses commands without reporting an error (a line that starts
with a backslash, two backtick substitutions in a row), and it takes quadratic time on long here-documents.
Its error recovery is quadratic too, so a token out of place is refused here, before it can start.
"""

from collections.abc import Iterator
from typing import Any

import tree_sitter
import tree_sitter_bash

from dshrig.reference.wsl.guard.limits import MAX_DEPTH, MAX_PIPELINE, Refused, Unparsable, too_deep
from dshrig.reference.wsl.guard.syntax import (
    Assignment,
    Block,
    Command,
    ForLoop,
    Function,
    Node,
    Redirect,
    Redirected,
)

_BASH = tree_sitter.Language(tree_sitter_bash.language())
_BATCH_TOKENS = 200
_SPELLINGS = {"for": "for v in w", "case": "case w in", "until": "while"}
# Each keyword, and those that it may follow.
INNER_KEYWORDS = {
    "then": ("if", "elif"),
    "elif": ("then",),
    "else": ("then",),
    "do": ("while", "until", "for"),
    "fi": ("then", "else"),
    "done": ("do",),
    "}": ("{", "for {"),
    ")": ("(",),
    "esac": ("case", "w)"),
    "w)": ("case",),
    ";;": ("w)",),
}
_CLOSERS = ("fi", "done", "}", ")", "esac")


class Outline:
    def __init__(self) -> None:
        self.unclosed: list[str] = []
        self.after_statement = False
        self._tokens: list[str] = []
        self._payloads: list[Command | Assignment | str | list[Redirect]] = []
        self._stages = [1]
        self._function_depths: list[int] = []

    @property
    def innermost(self) -> str:
        return self.unclosed[-1] if self.unclosed else ""

    @property
    def last(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    @property
    def is_full(self) -> bool:
        return len(self._tokens) > _BATCH_TOKENS and not self.unclosed and self.last in (";", "&")

    def command(self, command: Command) -> None:
        self._start("c", command)
        self.after_statement = True

    def function(self, name: str) -> None:
        """Named here, and wrapped around the compound command that follows."""
        self._start("f()", name)

    def open(self, keyword: str, header: Assignment | None = None) -> None:
        if (self.innermost, keyword) == ("for", "{"):
            self.proceed("do")
            self.unclosed[-1] = "for {"
            return
        if self.last == "f()":
            # The grammar takes no loop as the body of a function, so each body gets braces.
            self._tokens.append("{")
            self._function_depths.append(len(self.unclosed))
        self._start(_SPELLINGS.get(keyword, keyword), header)
        self.unclosed.append(keyword)
        self._stages.append(1)
        self.after_statement = keyword == "for"
        if len(self.unclosed) > MAX_DEPTH:
            raise too_deep()

    def proceed(self, keyword: str) -> None:
        self.end_line()
        follows_body = self.last in (";", "&") or self.innermost == "case"
        if self.innermost not in INNER_KEYWORDS[keyword] or not follows_body:
            raise Unparsable(f"unexpected `{keyword}`")
        if keyword in (";;", "esac") and self.last == ";":
            self._tokens.pop()
        self._tokens.append("done" if self.innermost == "for {" else keyword)
        self.unclosed[-1] = "case" if keyword == ";;" else keyword
        if keyword in _CLOSERS:
            self.unclosed.pop()
            self._stages.pop()
            if self._function_depths[-1:] == [len(self.unclosed)]:
                self._function_depths.pop()
                self._tokens += [";", "}"]
            self.after_statement = True

    def redirect(self, redirects: list[Redirect]) -> None:
        """Of the compound command that has just closed."""
        self._tokens.append(">r")
        self._payloads.append(redirects)

    def operator(self, operator: str) -> None:
        if not self.after_statement or (self.innermost == "for" and operator != ";"):
            raise Unparsable(f"unexpected `{operator}`")
        self._stages[-1] = self._stages[-1] + 1 if operator == "|" else 1
        if self._stages[-1] > MAX_PIPELINE:
            raise Refused(f"too long to check: a pipeline of over {MAX_PIPELINE} commands")
        self._tokens.append(operator)
        self.after_statement = False

    def end_line(self) -> None:
        if self.after_statement:
            self.operator(";")

    def tree(self) -> Node:
        self.end_line()
        if self.unclosed or self.last not in ("", ";", "&"):
            raise Unparsable(f"it ends after `{self.innermost or self.last}`")
        if self._tokens == ["c", ";"] and isinstance(self._payloads[0], Command):
            return self._payloads[0]
        root = tree_sitter.Parser(_BASH).parse(" ".join(self._tokens).encode()).root_node
        if root.has_error:
            raise Unparsable("its statements do not fit together")
        return Block("sequence", _items(root, iter(self._payloads)))

    def _start(self, token: str, payload: Command | Assignment | str | None) -> None:
        if self.after_statement or self.last == "f()" or self.innermost in ("for", "case"):
            raise Unparsable("a `;` or a keyword is missing")
        self._tokens.append(token)
        if payload is not None:
            self._payloads.append(payload)


def _items(parent: tree_sitter.Node, payloads: Iterator[Any]) -> list[Node]:
    """The statements under `parent`. Placeholders are met in the order in which they were written."""
    items: list[Node] = []
    pending = parent.children[::-1]
    conditional = False
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in ("list", "redirected_statement") or kind == parent.type == "pipeline":
            # These nest once for each operator, which is too deep for recursion.
            pending += node.children[::-1]
        elif kind in ("&&", "||"):
            conditional = True
        elif kind == "&":
            items[-1] = Block("background", [items[-1]])
        elif kind == "file_redirect":
            items[-1] = _redirected(items[-1], next(payloads))
        elif statement := _statement(node, payloads):
            items.append(Block("branch", [statement]) if conditional else statement)
            conditional = False
    return items


def _redirected(node: Node, redirects: list[Redirect]) -> Node:
    """The grammar hangs a redirect on a whole pipeline, and bash on its last command."""
    if isinstance(node, Block) and (
        node.kind == "pipeline" or (node.kind == "branch" and len(node.items) == 1)
    ):
        node.items[-1] = _redirected(node.items[-1], redirects)
        return node
    return Redirected(node, redirects)


def _statement(node: tree_sitter.Node, payloads: Iterator[Any]) -> Node | None:
    match node.type:
        case "command":
            command: Command = next(payloads)
            return command
        case "function_definition":
            return Function(next(payloads), _items(node, payloads)[0])
        case "for_statement":
            return ForLoop(next(payloads), _items(node, payloads)[0])
        case "pipeline":
            return Block("pipeline", _items(node, payloads))
        case "subshell":
            return Block("subshell", _items(node, payloads))
        case "compound_statement" | "case_statement" | "while_statement":
            return Block("sequence", _items(node, payloads))
        case "if_statement" | "elif_clause" | "else_clause" | "case_item" | "do_group":
            return Block("branch", _items(node, payloads))
    return None
