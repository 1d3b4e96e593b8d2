"""Turns words into the arguments that a program would get."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dshrig.reference.wsl.guard.braces import expand_braces
from dshrig.reference.wsl.guard.limits import Budget
from dshrig.reference.wsl.guard.syntax import UNKNOWN, Parameter, Part, Substitution, Text, Word
from dshrig.reference.wsl.guard.variables import Choice, Value, Variables

DEFAULT_IFS = " \t\n"
_NOT_PLAIN = frozenset("*?[" + UNKNOWN)
_ONLY_QUOTED = Parameter("", "", "", [], True)[1:]


def variable_of(parameter: Parameter) -> str:
    name = parameter.name.removeprefix("!")
    return "@" if name == "*" or (name.isdigit() and name != "0") else name


@dataclass(slots=True)
class Expansion:
    """For one choice of values. `outputs` holds the text of each substitution, by its id."""

    variables: Variables
    choice: Choice
    outputs: dict[int, str]
    budget: Budget

    def text(self, word: Word) -> str:
        """Without splitting, as in an assignment."""
        if (text := self._whole(word)) is not None:
            return text
        return "".join(" " if piece is None else piece.text for piece in self._pieces(word))

    def fields(self, words: Sequence[Word]) -> Iterator[str]:
        for word in words:
            if (text := self._whole(word)) is not None:
                yield text
                continue
            for alternative in expand_braces(word, self.budget):
                yield from self._split(alternative)

    def separators(self) -> str:
        return "".join(self._value("IFS") or DEFAULT_IFS)

    def _whole(self, word: Word) -> str | None:
        """Most words are text and quoted variables, and stay one word. None for any other."""
        texts = []
        for part in word:
            if isinstance(part, Text) and (part.quoted or "{" not in part.text):
                texts.append(part.text)
            elif isinstance(part, Parameter) and part[1:] == _ONLY_QUOTED and part.name.isidentifier():
                value = self._value(part.name)
                texts.append(UNKNOWN if value is None else "".join(value[:1]))
            else:
                return None
        self.budget.spend(sum(map(len, texts)))
        return "".join(texts)

    def _split(self, word: Word) -> Iterator[str]:
        field: list[str] = []
        for piece in self._pieces(word):
            if piece is not None and piece.quoted:
                field.append(piece.text)
                continue
            separators = self.separators()
            self.budget.spend(len(separators))
            text = piece.text if piece else ""
            chunks = re.split(f"[{re.escape(separators)}]", text) if separators else [text]
            for index, chunk in enumerate(chunks):
                if field and (index or piece is None):
                    yield "".join(field)
                    field = []
                if chunk:
                    field.append(chunk)
        if field:
            yield "".join(field)

    def _pieces(self, word: Word, *, is_operand: bool = False) -> Iterator[Text | None]:
        """Unquoted pieces are to be split. None stands between the elements of an array."""
        for part in word:
            if isinstance(part, Text):
                self.budget.spend(len(part.text) + 1)
                yield part if is_operand else Text(part.text, True)
            elif isinstance(part, Parameter) and self._takes_operand(part):
                yield Text("", part.quoted)
                yield from self._pieces(part.operand, is_operand=True)
            else:
                for index, text in enumerate(self._elements(part)):
                    self.budget.spend(len(text) + 1)
                    if index:
                        yield None
                    yield Text(text, not isinstance(part, Parameter | Substitution) or part.quoted)

    def _takes_operand(self, parameter: Parameter) -> bool:
        operator = parameter.operator.lstrip(":")
        if operator not in ("-", "=", "+"):
            return False
        value = self._selected(parameter)
        if value is None or value == (UNKNOWN,):
            return True
        is_set = any(value) if parameter.operator[0] == ":" else bool(value)
        return is_set == (operator == "+")

    def _elements(self, part: Part) -> Value:
        if isinstance(part, Substitution):
            return (self.outputs[id(part)],)
        if not isinstance(part, Parameter) or (value := self._selected(part)) is None:
            return (UNKNOWN,)
        operator, operand = part.operator, self.text(part.operand)
        is_list = part.name == "@" or part.subscript == "@"
        if operator == ":" and is_list and re.fullmatch(r"\d{1,6}", operand):
            return value[max(int(operand) - (part.name == "@"), 0) :]
        if not is_list:
            value = (" ".join(value),)
        self.budget.spend(sum(map(len, value)) * (len(operand) if "/" in operator else 1))
        return tuple(_edited(text, operator, operand) for text in value)

    def _selected(self, parameter: Parameter) -> Value | None:
        name, subscript = parameter.name.removeprefix("!"), parameter.subscript or "0"
        value = self._value(variable_of(parameter))
        if value is None or name in ("@", "*") or subscript in ("@", "*"):
            return value
        position = name if name.isdigit() else subscript
        if not position.isdigit() or len(position) > 6:
            return None
        index = int(position) - (name.isdigit() and name != "0")
        value = value[index : index + 1]
        return self._value("".join(value)) if parameter.name.startswith("!") else value

    def _value(self, name: str) -> Value | None:
        if name in self.choice:
            return self.choice[name]
        values = self.variables.get(name)
        return values[0] if values else None


def _edited(text: str, operator: str, operand: str) -> str:
    """Patterns are followed only where they are plain text, or all before or after some."""
    if operator.lstrip(":") in ("-", "=", "?") or not (operator or operand):
        return text
    if operator.endswith("+"):
        return ""
    if operator == ":" and (bounds := re.fullmatch(r"(\d{1,6})(?::(\d{1,6}))?", operand)):
        return text[int(bounds[1]) :][: int(bounds[2] or len(text))]
    if not _NOT_PLAIN.isdisjoint(operand):
        return _cut(text, operator, operand)
    match operator:
        case ",,":
            return text.lower()
        case "^^":
            return text.upper()
        case "#" | "##":
            return text.removeprefix(operand)
        case "%" | "%%":
            return text.removesuffix(operand)
        case "/" | "//":
            old, _, new = operand.partition("/")
            return text.replace(old, new, 1 if operator == "/" else -1) if old else text
    return UNKNOWN


def _cut(text: str, operator: str, pattern: str) -> str:
    """As in `${path##*/}` and `${line%% *}`. The nearest match could lie in a part that is unknown."""
    mark = pattern.removeprefix("*") if "#" in operator else pattern.removesuffix("*")
    if not (mark and _NOT_PLAIN.isdisjoint(mark)) or (len(operator) == 1 and UNKNOWN in text):
        return UNKNOWN
    match operator:
        case "#" | "##":
            return (text.split(mark, 1) if operator == "#" else text.rsplit(mark, 1))[-1]
        case "%" | "%%":
            return (text.rsplit(mark, 1) if operator == "%" else text.split(mark, 1))[0]
    return UNKNOWN
