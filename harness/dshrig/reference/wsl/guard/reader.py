"""Reads the statements of a script: lists, pipelines, compound commands and functions."""

import re
from collections.abc import Iterator

from dshrig.reference.wsl.guard.commands import BLANKS, END, LITERAL, PLAIN, WORD_END, CommandReader, literal
from dshrig.reference.wsl.guard.limits import (
    MAX_CHARACTERS,
    MAX_PIPELINE,
    Budget,
    Refused,
    Unparsable,
    too_long,
)
from dshrig.reference.wsl.guard.syntax import (
    DECLARATIONS,
    Assignment,
    Block,
    Command,
    ForLoop,
    Function,
    Node,
    Parameter,
    Redirect,
    Redirected,
)

_BATCH_CHARACTERS = 1000
_OPENERS = r"if|while|until|for|select|case|function|\{|\[\["
_CLOSERS = r"then|elif|else|fi|do|done|esac|\}"
_OPENER = re.compile(rf"\(|(?:{_OPENERS}){WORD_END}")
_CLOSER = re.compile(rf"\)|;;&?|;&|(?:{_CLOSERS}){WORD_END}|\Z")
# These change nothing that the guard follows.
_PREFIX = re.compile(
    r"(?:!(?!\()|time(?:[ \t]++-p)?+(?:[ \t]++--)?+(?![ \t]++-)|coproc(?:[ \t]++\w++(?=[ \t]++[{(]))?)"
    + WORD_END
)
_RESERVED = frozenset(
    ("!", "time", "coproc", *DECLARATIONS, *f"{_OPENERS}|{_CLOSERS}".replace("\\", "").split("|"))
)
# Most commands are a plain name and words that expand to themselves. One match takes all that.
_PLAIN_START = re.compile(
    rf"[ \t]*+({PLAIN}++)(?![^ \t\n;&|)])(?![ \t]*+\()((?:[ \t]++{LITERAL})*+)(?:[ \t]*+{END})?"
)
_END = re.compile(BLANKS.pattern + END)
_IN = re.compile("in" + WORD_END)
_ESAC = re.compile("esac" + WORD_END)
_BRACE = re.compile(r"\{" + WORD_END)
_TEST_END = re.compile(r"\]\]" + WORD_END)
_TEST_OPERATOR = re.compile(r"[&|()]|[<>](?!\()")
_PARENTHESES = re.compile(r"\([ \t]*\)")


def parse(script: str, budget: Budget) -> Iterator[list[Node]]:
    """A long script comes in batches of statements, so that its whole tree is never in memory."""
    if len(script) > MAX_CHARACTERS:
        raise too_long()
    budget.spend(len(script))
    # Bash drops NUL from a script that it reads.
    reader = Reader(script.replace("\0", ""), budget)
    while reader.at < len(reader.text):
        yield reader.batch()


class Reader(CommandReader):
    def batch(self) -> list[Node]:
        items = self._list(self.at + _BATCH_CHARACTERS)
        if not items:
            self._close("")
        return items

    def statements(self, *, in_parentheses: bool) -> list[Node]:
        # A line break inside a substitution does not start the here-documents of the line around it.
        awaited, was_inside = self.awaited, self.in_parentheses
        self.awaited, self.in_parentheses = [], in_parentheses
        with self.budget:
            items = self._list()
        if in_parentheses and self.text[self.at : self.at + 1] == ")":
            self.at += 1
        else:
            self._close(")" if in_parentheses else "")
        awaited += self.awaited
        self.awaited, self.in_parentheses = awaited, was_inside
        return items

    def _list(self, enough: int = MAX_CHARACTERS) -> list[Node]:
        """Up to whatever closes it, or to the first end of a statement past the position `enough`."""
        items: list[Node] = []
        stages: list[Node] = []
        is_conditional = False
        node: Node
        while True:
            found = _PLAIN_START.match(self.text, self.at)
            if found and found[1] not in _RESERVED:
                program, literals, operator = found.groups()
                self.at = found.end()
                if operator is None:
                    node, operator = self.command(program, literals)
                else:
                    node = Command(program, literals)
            elif self.take(BLANKS) and (self.line_break() or self.take(_PREFIX)):
                continue
            elif not _CLOSER.match(self.text, self.at):
                node, operator = self._statement()
            elif stages or is_conditional:
                raise Unparsable("a command is missing after an operator")
            else:
                return items
            if operator == "" and not (items or stages):
                return [node]
            if operator in ("|", "|&"):
                stages.append(node)
                if len(stages) == MAX_PIPELINE:
                    raise Refused(f"too long to check: a pipeline of over {MAX_PIPELINE} commands")
                continue
            if stages:
                node, stages = Block("pipeline", [*stages, node]), []
            if is_conditional:
                node = Block("branch", [node])
            items.append(Block("background", [node]) if operator == "&" else node)
            if not operator:
                if operator is None:
                    raise Unparsable("a `;` or a keyword is missing")
                return items
            if self.awaited and operator == "\n":
                self.here_documents()
            is_conditional = operator in ("&&", "||")
            if self.at > enough and not (is_conditional or self.awaited):
                return items

    def _statement(self) -> tuple[Node, str | None]:
        """With the operator that ends it, as `command` gives that."""
        if _OPENER.match(self.text, self.at):
            node = self._compound()
        else:
            start = self.at
            command, operator = self.command("", "")
            if len(command.words) == 1 and operator is None and self.take(_PARENTHESES):
                node = self._function(literal(command.words[0]))
            elif self.at - len(operator or "") == start:
                raise Unparsable(f"unexpected `{operator}`")
            else:
                return command, operator
        if ending := self.take(_END):
            return node, ending[1]
        return node, "" if self.take(BLANKS) and _CLOSER.match(self.text, self.at) else None

    def _function(self, name: str) -> Node:
        self.blank_lines()
        return Function(name, self._compound())

    def _compound(self) -> Node:
        with self.budget:
            if arithmetic := self.arithmetic():
                node: Node = Command(inert=[arithmetic])
            elif opener := self.take(_OPENER):
                node = self._after(opener[0])
            else:
                raise Unparsable("a function has no body")
        redirects: list[Redirect] = []
        while self.take(BLANKS) and self.redirect(redirects):
            pass
        return Redirected(node, redirects) if redirects else node

    def _after(self, opener: str) -> Node:
        match opener:
            case "(":
                return Block("subshell", self._body(")"))
            case "{":
                return Block("sequence", self._body("}"))
            case "if":
                return self._if()
            case "while" | "until":
                return Block("sequence", [*self._body("do"), Block("branch", self._body("done"))])
            case "for" | "select":
                return self._for()
            case "case":
                return self._case()
            case "function":
                name = literal(self.required_word())
                self.take(BLANKS)
                self.take(_PARENTHESES)
                return self._function(name)
        words = []
        while self.blank_lines() and not self.take(_TEST_END):
            if not self.take(_TEST_OPERATOR):
                words.append(self.required_word())
        return Command(inert=words)

    def _body(self, *closers: str) -> list[Node]:
        items = self._required_list()
        self._close(*closers)
        return items

    def _required_list(self) -> list[Node]:
        if items := self._list():
            return items
        raise Unparsable("a compound command has an empty part")

    def _close(self, *expected: str) -> str:
        """Empty text stands for the end of the script."""
        found = self.take(_CLOSER)
        closer = found[0] if found else self.text[self.at]
        if closer not in expected:
            raise Unparsable(f"unexpected `{closer}`" if closer else f"a `{expected[-1]}` is missing")
        return closer

    def _if(self) -> Node:
        items = self._body("then") + self._required_list()
        while (closer := self._close("elif", "else", "fi")) == "elif":
            items.append(Block("branch", self._body("then") + self._required_list()))
        if closer == "else":
            items.append(Block("branch", self._body("fi")))
        return Block("branch", items)

    def _for(self) -> Node:
        self.take(BLANKS)
        if arithmetic := self.arithmetic():
            name, words = "", [arithmetic]
        else:
            name, words = literal(self.required_word()), [[Parameter("@", "", "", [], True)]]
            if self.blank_lines() and self.take(_IN):
                words = []
                while self.take(BLANKS) and (word := self.word()):
                    words.append(word)
        self.take(BLANKS)
        self.skip(";")
        self.blank_lines()
        if not (is_braced := self.take(_BRACE)):
            self._close("do")
        body = self._body("}" if is_braced else "done")
        return ForLoop(Assignment(name, words, True, False), Block("branch", body))

    def _case(self) -> Node:
        items: list[Node] = [Command(inert=[self.required_word()])]
        if not (self.blank_lines() and self.take(_IN)):
            raise Unparsable("`case` has no `in`")
        while self.blank_lines() and not self.take(_ESAC):
            self.skip("(")
            patterns = [self.required_word()]
            while self.take(BLANKS) and self.skip("|"):
                patterns.append(self.required_word())
            if not self.skip(")"):
                raise Unparsable("a pattern of `case` has no )")
            items.append(Block("branch", [Command(inert=patterns), *self._list()]))
            if self._close(";;", ";&", ";;&", "esac") == "esac":
                break
        return Block("sequence", items)
