"""The kinds of value that an expression may have."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dshrig.portability.scan.source import At, Source
from dshrig.portability.scan.support import is_host_module

EITHER_SIDE = ("??", "||", "&&")
VISITORS = ("map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every")


@dataclass(frozen=True)
class Text:
    value: str
    at: At


@dataclass(frozen=True)
class Items:
    """An array, by what its elements may be."""

    values: tuple["Value", ...]


@dataclass(frozen=True)
class Instance:
    of: "Value"


@dataclass(frozen=True)
class Foreign:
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
