"""The kinds of value that an expression may have."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from dshrig.javascript.packages import is_host_module
from dshrig.javascript.source import At, Source

EITHER_SIDE = ("??", "||", "&&")
VISITORS = ("map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every")


class Text(Struct, frozen=True):
    value: str
    at: At


class Items(Struct, frozen=True):
    """An array, by what its elements may be."""

    values: tuple["Value", ...]


class Instance(Struct, frozen=True):
    of: "Value"


class Foreign(Struct, frozen=True):
    """From another package, or a global, which has no module."""

    module: str
    name: str


# `At` is a function, a class or an object where it is written; a `Source` is a module; None is anything.
Value = At | Source | Text | Items | Instance | Foreign | None


def elements(arrays: Iterable[Value]) -> Iterator[Value]:
    for array in arrays:
        yield from array.values if isinstance(array, Items) else [None]
        if isinstance(array, Foreign) and array.module:
            yield array


def is_host_export(value: Value, name: str) -> bool:
    return isinstance(value, Foreign) and value.name == name and is_host_module(value.module)
