"""Reads one word of bash: its quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from functools import lru_cache

from dshrig.reference.wsl.guard.escapes import unescape
from dshrig.reference.wsl.guard.limits import Budget, Unparsable
from dshrig.reference.wsl.guard.syntax import Arithmetic, Node, Parameter, Substitution, Text, Word

# The common pieces of a word, or nothing before any other.
_PIECE = re.compile(
    r"""(\$\((?!\()|[<>]\()|([^ \t\n;&|<>()'"\\$`]++)|"\$([A-Za-z_]\w*+)"|(")|(?=['\\$`])""", re.ASCII
)
_CONTINUATIONS = re.compile(r"(?:\\\n)+")
_QUOTED = re.compile(r'([^"\\$`]+)|\$([A-Za-z_]\w*)', re.ASCII)
_BRACKETED = re.compile(r"""[^][(){}'"\\$`]+""")
_ANSI_C = re.compile(r"\$'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
_PLAIN_PARAMETER = re.compile(r"\$([A-Za-z_]\w*|[-0-9@*#?$!])", re.ASCII)
_BRACED_PARAMETER = re.compile(
    r"\$\{([!#]?(?:\w+|[-@*#?$!]))?(?:\[([\w@*]+)\])?(:?[-=+?]|##?|%%?|//?|,,?|\^\^?|:)?", re.ASCII
)


# Repeated variables share one object, which spares the garbage collector on long input.
@lru_cache(maxsize=256)
def _plain_parameter(name: str, quoted: bool) -> Parameter:
    return Parameter(name, "", "", [], quoted)


class WordReader(ABC):
    def __init__(self, text: str, budget: Budget) -> None:
        self.text, self.at, self.budget = text, 0, budget
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def statements(self, *, in_parentheses: bool) -> list[Node]: ...

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip(self, literal: str) -> bool:
        if found := self.text.startswith(literal, self.at):
            self.at += len(literal)
        return found

    def word(self) -> Word:
        """Empty if no word starts here."""
        parts: Word = []
        while piece := _PIECE.match(self.text, self.at):
            self.at = piece.end()
            opener, plain, name, quoted = piece.groups()
            if opener:
                parts.append(Substitution(opener, self.statements(in_parentheses=True), opener != "$("))
            elif plain:
                parts.append(Text(plain, False))
                if plain[-1] in "?*+@!" and self.skip("("):
                    parts += [Text("(", False), *self.bracketed("(", ")"), Text(")", False)]
            elif name:
                parts.append(_plain_parameter(name, True))
            elif quoted:
                parts += self.quoted(here_document=False)
            else:
                self._special(parts, quoted=False)
            if self.text[self.at : self.at + 1] in " \n;)":
                break
        return parts

    def quoted(self, *, here_document: bool) -> Word:
        parts: Word = []
        while self.at < len(self.text):
            if plain := self.take(_QUOTED):
                parts.append(Text(plain[1], True) if plain[1] else _plain_parameter(plain[2], True))
            elif self.skip('"'):
                if not here_document:
                    return parts or [Text("", True)]
                parts.append(Text('"', True))
            elif here_document and self.skip('\\"'):
                parts.append(Text('\\"', True))
            else:
                self._special(parts, quoted=True)
        if not here_document:
            raise Unparsable('a " is not closed')
        return parts

    def bracketed(self, opener: str, closer: str, *, quoted: bool = False) -> Word:
        """Reads up to the matching `closer`, and past it."""
        parts: Word = []
        unclosed = 1
        with self.budget:
            while self.at < len(self.text):
                character = self.text[self.at]
                if plain := self.take(_BRACKETED):
                    parts.append(Text(plain[0], quoted))
                elif character in "[](){}":
                    self.at += 1
                    unclosed += (character == opener) - (character == closer)
                    if not unclosed:
                        return parts
                    parts.append(Text(character, quoted))
                else:
                    self._special(parts, quoted=quoted)
        raise Unparsable(f"a {closer} is missing")

    def arithmetic(self) -> Word | None:
        """Reads `((...))`. None, with nothing read, for a subshell that starts with another."""
        start = self.at
        if start in self._not_arithmetic or not self.skip("(("):
            return None
        inside = self.bracketed("(", ")", quoted=True)
        if self.skip(")"):
            return [Arithmetic(inside)]
        self.budget.spend(self.at - start)
        self._not_arithmetic.add(start)
        self.at = start
        return None

    def _special(self, parts: Word, *, quoted: bool) -> None:
        if self.skip("\\"):
            escaped = self.text[self.at : self.at + 1]
            self.at += len(escaped)
            if escaped != "\n":
                kept = not escaped or (quoted and escaped not in '$`"\\')
                parts.append(Text("\\" + escaped if kept else escaped, True))
        elif self.skip("'"):
            end = self.text.find("'", self.at)
            if end < 0:
                raise Unparsable("a ' is not closed")
            inside, self.at = self.text[self.at : end], end + 1
            if quoted:
                # In "${x:-'...'}" the quotes hide a brace, but not a substitution.
                parts += type(self)(f"'{inside}'", self.budget).quoted(here_document=True)
            else:
                parts.append(Text(inside, True))
        elif self.skip('"') or (not quoted and self.skip('$"')):
            parts += self.quoted(here_document=False)
        elif self.text[self.at] == "`":
            parts.append(self._backticks(quoted))
        else:
            self._dollar(parts, quoted)

    def _dollar(self, parts: Word, quoted: bool) -> None:
        if found := self.take(_PLAIN_PARAMETER):
            parts.append(_plain_parameter(found[1], quoted))
        elif found := self.take(_BRACED_PARAMETER):
            name, subscript, operator = found.groups("")
            operand = self.bracketed("", "}", quoted=quoted and operator.lstrip(":") in ("-", "=", "+"))
            parts.append(Parameter(name, subscript, operator, operand, quoted))
        elif not quoted and (found := self.take(_ANSI_C)):
            parts.append(Text(unescape(found[1]).partition("\0")[0], True))
        else:
            self.at += 1
            self.take(_CONTINUATIONS)
            if arithmetic := self.arithmetic():
                parts += arithmetic
            elif self.skip("("):
                parts.append(Substitution("$(", self.statements(in_parentheses=True), quoted))
            else:
                parts.append(Text("$", quoted))

    def _backticks(self, quoted: bool) -> Substitution:
        found = self.take(_BACKTICKS)
        if not found:
            raise Unparsable("a ` is not closed")
        script = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", found[1])
        return Substitution("$(", type(self)(script, self.budget).statements(in_parentheses=False), quoted)
