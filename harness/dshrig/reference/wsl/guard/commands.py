"""Reads one simple command: its assignments, words, redirects and here-documents."""

import re
from typing import NamedTuple

from dshrig.reference.wsl.guard.limits import Budget, Unparsable
from dshrig.reference.wsl.guard.syntax import DECLARATIONS, Assignment, Command, Redirect, Text, Word
from dshrig.reference.wsl.guard.words import WordReader

WORD_END = r"(?=(?:\\\n)*+(?:[ \t\n;&|<>()]|\Z))"
BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?")
# The operator that ends a command. It is empty before what closes the list that the command is in.
END = r"(;(?![;&])|\n|&&|\|[|&]?|&(?!>)|(?=[;)]|\Z))"
# A character of a program's name that needs no reading, and a word in which nothing is expanded.
PLAIN = r"""[^\s;&|<>(){}'"\\$`=#]"""
LITERAL = r"""(?!#)(?:[^\s;&|<>(){'"\\$`]++|'[^']*+'|"(?:[^"\\$`]++|\\.)*+"|\\.)++(?![^ \t\n;&|)])"""
_LITERAL = re.compile(LITERAL)
_QUOTING = re.compile(r"""['"\\]""")
_QUOTING_PIECE = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""")
_ESCAPE_IN_QUOTES = re.compile(r"""\\([$`"\\])""")
_REDIRECT = re.compile(r"(\d++|\{\w++\})?(<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>](?!\())")
_NEXT = re.compile(rf"{BLANKS.pattern}(?:{END}|(?=(?P<redirect>{_REDIRECT.pattern}))|)")
_ASSIGNMENT = re.compile(r"([A-Za-z_](?:\w|\\\n)*+)(\[[^][\s;&|()`]*+\])?(\+?)=", re.ASCII)
_LINE = re.compile(r"([^\n]*)\n?")
_JOINED_LINE = re.compile(r"((?:[^\n\\]++|\\.?)*+)\n?", re.DOTALL)
_DECLARATIONS = [[Text(name, False)] for name in DECLARATIONS]


class _HereDocument(NamedTuple):
    delimiter: str
    expands: bool
    strips_tabs: bool
    body: Word


class CommandReader(WordReader):
    def __init__(self, text: str, budget: Budget) -> None:
        super().__init__(text, budget)
        self.awaited: list[_HereDocument] = []
        self.in_parentheses = False

    def command(self, program: str, literals: str) -> tuple[Command, str | None]:
        """The rest of one, and the operator that ends it: None if something else stands there."""
        words: list[Word] = []
        assignments: list[Assignment] = []
        redirects: list[Redirect] = []
        assigns, operator = not program, None
        while ahead := _NEXT.match(self.text, self.at):
            self.at = ahead.end()
            if (operator := ahead[1]) is not None:
                break
            if ahead.lastindex:
                self.redirect(redirects)
            elif assigns and (found := self.take(_ASSIGNMENT)):
                assignments.append(self._assignment(found))
            elif word := self.word():
                words.append(word)
                assigns = assigns and words[0] in _DECLARATIONS
            elif self.at == ahead.end():
                break
        return Command(program, literals, words, assignments, redirects), operator

    def _assignment(self, found: re.Match[str]) -> Assignment:
        is_array, is_element = self.skip("("), bool(found[2])
        words = self._elements() if is_array else [self.word()]
        name = found[1].replace("\\\n", "")
        return Assignment(name, words, is_array or is_element, bool(found[3]) or is_element)

    def _elements(self) -> list[Word]:
        words = []
        while self.blank_lines() and not self.skip(")"):
            words.append(self.required_word())
        return words

    def redirect(self, redirects: list[Redirect]) -> bool:
        found = self.take(_REDIRECT)
        if not found:
            return False
        descriptor, operator = found.groups("")
        self.take(BLANKS)
        start, word = self.at, self.required_word()
        if operator in ("<<", "<<-"):
            written = self.text[start : self.at].replace("\\\n", "")
            plain = all(isinstance(part, Text) for part in word)
            delimiter = literal(word) if plain else re.sub(r"""['"\\]""", "", written)
            word = []
            expands = not any(mark in written for mark in "'\"\\")
            self.awaited.append(_HereDocument(delimiter, expands, operator == "<<-", word))
        redirects.append(Redirect(descriptor, operator, word))
        return True

    def required_word(self) -> Word:
        self.take(BLANKS)
        if word := self.word():
            return word
        raise Unparsable("a word is missing")

    def blank_lines(self) -> bool:
        while self.take(BLANKS) and self.line_break():
            pass
        return True

    def line_break(self) -> bool:
        if not self.skip("\n"):
            return False
        self.here_documents()
        return True

    def here_documents(self) -> None:
        for document in self.awaited:
            text = self._document(document)
            document.body.extend(
                type(self)(text, self.budget).quoted(here_document=True)
                if document.expands
                else [Text(text, True)]
            )
        self.awaited.clear()

    def _document(self, document: _HereDocument) -> str:
        lines = []
        while self.at < len(self.text) and (found := self.take(_JOINED_LINE if document.expands else _LINE)):
            line = found[1].replace("\\\n", "")
            line = line.lstrip("\t") if document.strips_tabs else line
            if line == document.delimiter:
                break
            if self.in_parentheses and line.startswith(document.delimiter + ")"):
                self.at = self.text.index(")", found.start())
                break
            lines.append(line + "\n")
        return "".join(lines)


def literal(word: Word) -> str:
    return "".join(part.text for part in word if isinstance(part, Text))


def literal_fields(text: str) -> list[str]:
    """The words of `Command.literals`, without their quoting."""
    if not _QUOTING.search(text):
        return text.split()
    return [_QUOTING_PIECE.sub(_unquoted, word) for word in _LITERAL.findall(text)]


def _unquoted(piece: re.Match[str]) -> str:
    return piece[1] or piece[3] or _ESCAPE_IN_QUOTES.sub(r"\1", piece[2] or "")
