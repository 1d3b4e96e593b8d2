"""The syntax tree that the guard judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

# Stands in text for whatever only a run could tell.
UNKNOWN = "\ufffc"
# Stands for each file of a whole tree, as `find` lists them when nothing narrows it.
EVERY_FILE = UNKNOWN + "\ufffb"
# The guard's own program: `IN_FOLDER FOLDER COMMAND...`.
IN_FOLDER = "<in folder>"
# With `-n`, these make a name stand for another variable.
MAKES_REFERENCES = ("declare", "typeset", "local")
DECLARATIONS = (*MAKES_REFERENCES, "export", "readonly")


class Text(NamedTuple):
    text: str
    quoted: bool


class Parameter(NamedTuple):
    """`${name[subscript] operator operand}`. The name keeps a leading `!` or `#`."""

    name: str
    subscript: str
    operator: str
    operand: "Word"
    quoted: bool


@dataclass(slots=True)
class Substitution:
    opener: str
    body: list["Node"]
    quoted: bool


class Arithmetic(NamedTuple):
    inside: "Word"


Part: TypeAlias = Text | Parameter | Substitution | Arithmetic
Word: TypeAlias = list[Part]


class Redirect(NamedTuple):
    """The word of a here-document is its body."""

    descriptor: str
    operator: str
    word: Word


class Assignment(NamedTuple):
    name: str
    words: list[Word]
    is_array: bool
    appends: bool


@dataclass(slots=True)
class Command:
    """`inert` words are expanded and name no program, as in `[[ ]]` and the patterns of `case`."""

    # Where it starts with a plain name: that, and the source of the words after it that expand to themselves.
    program: str = ""
    literals: str = ""
    # All other words.
    words: Sequence[Word] = ()
    assignments: Sequence[Assignment] = ()
    redirects: Sequence[Redirect] = ()
    inert: Sequence[Word] = ()


class Block(NamedTuple):
    kind: Literal["sequence", "branch", "subshell", "background", "pipeline"]
    items: list["Node"]


class ForLoop(NamedTuple):
    header: Assignment
    body: "Node"


class Function(NamedTuple):
    name: str
    body: "Node"


class Redirected(NamedTuple):
    body: "Node"
    redirects: list[Redirect]


Node: TypeAlias = Command | Block | ForLoop | Function | Redirected
