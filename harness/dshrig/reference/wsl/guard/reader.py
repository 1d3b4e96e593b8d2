"""Cuts a script into commands and the tokens of its outline."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dshrig.reference.wsl.guard.limits import MAX_CHARACTERS, Budget, Unparsable, too_long
from dshrig.reference.wsl.guard.outline import INNER_KEYWORDS, Outline
from dshrig.reference.wsl.guard.syntax import (
    DECLARATIONS,
    Assignment,
    Command,
    Node,
    Parameter,
    Redirect,
    Text,
    Word,
)
from dshrig.reference.wsl.guard.words import WordReader

_WORD_END = r"(?=(?:\\\n)*+(?:[ \t\n;&|<>()]|\Z))"
_BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?")
_OPERATOR = re.compile(r";;&?|;&|&&|\|\||\|&?|&(?!>)|;")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|while|until|do|done|for|select|case|esac|function|[{}]|!(?!\()|\[\["
    r"|time(?:[ \t]++-p)?+(?:[ \t]++--)?+(?![ \t]++-)|coproc(?:[ \t]++\w++(?=[ \t]++[{(]))?)" + _WORD_END
)
_IN = re.compile("in" + _WORD_END)
_ESAC = re.compile("esac" + _WORD_END)
_TEST_END = re.compile(r"\]\]" + _WORD_END)
_TEST_OPERATOR = re.compile(r"[&|()]|[<>](?!\()")
_REDIRECT = re.compile(r"(\d++|\{\w++\})?(<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>](?!\())")
_ASSIGNMENT = re.compile(r"([A-Za-z_](?:\w|\\\n)*+)(\[[^][\s;&|()`]*+\])?(\+?)=", re.ASCII)
_PARENTHESES = re.compile(r"\([ \t]*\)")
_LINE = re.compile(r"([^\n]*)\n?")
_JOINED_LINE = re.compile(r"((?:[^\n\\]++|\\.?)*+)\n?", re.DOTALL)
_DECLARATIONS = [[Text(name, False)] for name in DECLARATIONS]


class _HereDocument(NamedTuple):
    delimiter: str
    expands: bool
    strips_tabs: bool
    body: Word


def parse(script: str, budget: Budget) -> Iterator[Node]:
    """A long script comes in batches of statements, so that its whole tree is never in memory."""
    if len(script) > MAX_CHARACTERS:
        raise too_long()
    budget.spend(len(script))
    # Bash drops NUL from a script that it reads.
    reader = Reader(script.replace("\0", ""), budget)
    while reader.at < len(reader.text):
        yield reader.batch()


class Reader(WordReader):
    def __init__(self, text: str, budget: Budget) -> None:
        super().__init__(text, budget)
        self._awaited: list[_HereDocument] = []
        self._in_parentheses = False

    def batch(self) -> Node:
        outline = Outline()
        while (self._awaited or not outline.is_full) and self.take(_BLANKS) and self.at < len(self.text):
            self._token(outline)
        return outline.tree()

    def statements(self, *, in_parentheses: bool) -> Node:
        outline = Outline()
        # A line break inside a substitution does not start the here-documents of the line around it.
        awaited, was_inside = self._awaited, self._in_parentheses
        self._awaited, self._in_parentheses = [], in_parentheses
        while self.take(_BLANKS) and self.at < len(self.text):
            if in_parentheses and not outline.unclosed and self.skip(")"):
                awaited += self._awaited
                self._awaited, self._in_parentheses = awaited, was_inside
                return outline.tree()
            self._token(outline)
        if in_parentheses:
            raise Unparsable("a ) is missing")
        return outline.tree()

    def _token(self, outline: Outline) -> None:
        if self._line_break():
            outline.end_line()
        elif outline.innermost == "case":
            self._patterns(outline)
        elif operator := self.take(_OPERATOR):
            if operator[0].startswith((";;", ";&")):
                outline.proceed(";;")
            else:
                outline.operator("|" if operator[0] == "|&" else operator[0])
        elif arithmetic := self.arithmetic():
            self._test(outline, [arithmetic])
        elif self.skip("("):
            outline.open("(")
        elif self.skip(")"):
            self._proceed(outline, ")")
        elif keyword := self.take(_KEYWORD):
            self._keyword(outline, keyword[0])
        else:
            command = self._command()
            if len(command.words) == 1 and self.take(_PARENTHESES):
                outline.function(_literal(command.words[0]))
            else:
                outline.command(command)

    def _keyword(self, outline: Outline, keyword: str) -> None:
        if keyword in INNER_KEYWORDS:
            self._proceed(outline, keyword)
        elif keyword in ("if", "while", "until", "{"):
            outline.open(keyword)
        elif keyword in ("for", "select"):
            outline.open("for", self._loop_header())
        elif keyword == "case":
            subject = self._required_word()
            self._blank_lines()
            if not self.take(_IN):
                raise Unparsable("`case` has no `in`")
            # The outline has no place for the subject, so it is the header of a loop around the statement.
            outline.open("for", Assignment("", [subject], True, False))
            outline.proceed("do")
            outline.open("case")
        elif keyword == "function":
            outline.function(_literal(self._required_word()))
            self.take(_BLANKS)
            self.take(_PARENTHESES)
        elif keyword == "[[":
            words = []
            while self._blank_lines() and not self.take(_TEST_END):
                if not self.take(_TEST_OPERATOR):
                    words.append(self._required_word())
            self._test(outline, words)

    def _test(self, outline: Outline, words: list[Word]) -> None:
        outline.open("{")
        outline.command(Command(inert=words))
        self._proceed(outline, "}")

    def _proceed(self, outline: Outline, keyword: str) -> None:
        outline.proceed(keyword)
        if keyword == "esac":
            outline.proceed("done")
        redirects: list[Redirect] = []
        while outline.after_statement and self.take(_BLANKS) and self._redirect(redirects):
            pass
        if redirects:
            outline.redirect(redirects)

    def _loop_header(self) -> Assignment:
        self.take(_BLANKS)
        if arithmetic := self.arithmetic():
            return Assignment("", [arithmetic], True, False)
        name = _literal(self._required_word())
        self._blank_lines()
        if not self.take(_IN):
            return Assignment(name, [[Parameter("@", "", "", [], True)]], True, False)
        words = []
        while self.take(_BLANKS) and (word := self.word()):
            words.append(word)
        return Assignment(name, words, True, False)

    def _patterns(self, outline: Outline) -> None:
        if self.take(_ESAC):
            self._proceed(outline, "esac")
            return
        self.skip("(")
        patterns = [self._required_word()]
        while self.take(_BLANKS) and self.skip("|"):
            patterns.append(self._required_word())
        if not self.skip(")"):
            raise Unparsable("a pattern of `case` has no )")
        outline.proceed("w)")
        outline.command(Command(inert=patterns))
        outline.end_line()

    def _command(self) -> Command:
        command = Command()
        assigns = True
        while self.take(_BLANKS):
            if self._redirect(command.redirects):
                continue
            if assigns and (found := self.take(_ASSIGNMENT)):
                is_array = self.skip("(")
                words = self._elements() if is_array else [self.word()]
                element = bool(found[2])
                command.assignments.append(
                    Assignment(
                        found[1].replace("\\\n", ""), words, is_array or element, bool(found[3]) or element
                    )
                )
            elif word := self.word():
                command.words.append(word)
                assigns = command.words[0] in _DECLARATIONS
            else:
                break
        return command

    def _elements(self) -> list[Word]:
        words = []
        while self._blank_lines() and not self.skip(")"):
            words.append(self._required_word())
        return words

    def _redirect(self, redirects: list[Redirect]) -> bool:
        found = self.take(_REDIRECT)
        if not found:
            return False
        descriptor, operator = found.groups("")
        self.take(_BLANKS)
        start, word = self.at, self._required_word()
        if operator in ("<<", "<<-"):
            written = self.text[start : self.at].replace("\\\n", "")
            plain = all(isinstance(part, Text) for part in word)
            delimiter = _literal(word) if plain else re.sub(r"""['"\\]""", "", written)
            word = []
            expands = not any(mark in written for mark in "'\"\\")
            self._awaited.append(_HereDocument(delimiter, expands, operator == "<<-", word))
        redirects.append(Redirect(descriptor, operator, word))
        return True

    def _required_word(self) -> Word:
        self.take(_BLANKS)
        if word := self.word():
            return word
        raise Unparsable("a word is missing")

    def _blank_lines(self) -> bool:
        while self.take(_BLANKS) and self._line_break():
            pass
        return True

    def _line_break(self) -> bool:
        if not self.skip("\n"):
            return False
        for document in self._awaited:
            text = self._body(document)
            document.body.extend(
                Reader(text, self.budget).quoted(here_document=True)
                if document.expands
                else [Text(text, True)]
            )
        self._awaited.clear()
        return True

    def _body(self, document: _HereDocument) -> str:
        lines = []
        while self.at < len(self.text) and (found := self.take(_JOINED_LINE if document.expands else _LINE)):
            line = found[1].replace("\\\n", "")
            line = line.lstrip("\t") if document.strips_tabs else line
            if line == document.delimiter:
                break
            if self._in_parentheses and line.startswith(document.delimiter + ")"):
                self.at = self.text.index(")", found.start())
                break
            lines.append(line + "\n")
        return "".join(lines)


def _literal(word: Word) -> str:
    return "".join(part.text for part in word if isinstance(part, Text))
