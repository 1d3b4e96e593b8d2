"""The values that each variable may have at a point of the script."""

from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from itertools import product
from math import prod
from typing import TypeAlias

# The elements of an array, or one string. The positional parameters are the array `@`.
Value: TypeAlias = tuple[str, ...]
Choice: TypeAlias = dict[str, Value]

# `options="$options -v"` in a row of branches doubles the values with each one.
_KEPT_AFTER_BRANCH = 16
_MAX_COMBINATIONS = 64
# As in bash.
_MAX_REFERENCE_HOPS = 8
# What is scoped like a variable is kept as one, under a name that no script can use.
FOLDER, PREVIOUS_FOLDER, _REFERENCE = "<folder>", "<previous folder>", "<reference>"


class Variables:
    def __init__(self, inherited: "Variables | None" = None) -> None:
        """What is `inherited` can be read, and is never changed."""
        self._values: MutableMapping[str, list[Value]] = ChainMap({}, inherited._values) if inherited else {}
        self._overwritten: list[dict[str, list[Value]]] = [{}]
        self._has_references = False

    @property
    def in_outermost_scope(self) -> bool:
        return len(self._overwritten) == 1

    def get(self, name: str) -> list[Value]:
        """Empty if the variable is unknown."""
        return self._values.get(self._target(name) if self._has_references else name, [])

    def set(self, name: str, values: list[Value]) -> None:
        self._store(self._target(name) if self._has_references else name, values)

    def refer(self, name: str, target: str) -> None:
        """As `declare -n` does. With no target, `name` is a variable of its own again."""
        self._has_references = True
        self._store(_REFERENCE + name, [(target,)] if target.isidentifier() else [])

    def _target(self, name: str) -> str:
        for _ in range(_MAX_REFERENCE_HOPS):
            if not (targets := self._values.get(_REFERENCE + name)):
                break
            name = "".join(targets[0])
        return name

    def _store(self, name: str, values: list[Value]) -> None:
        self._overwritten[-1].setdefault(name, self._values.get(name, []))
        self._values[name] = list(dict.fromkeys(values))

    def enter(self) -> None:
        """Opens a scope, which `leave` or `leave_branch` closes. A refusal ends the walk, and leaves none."""
        self._overwritten.append({})

    def leave(self) -> None:
        """As a subshell ends."""
        self._values.update(self._overwritten.pop())

    def leave_branch(self) -> None:
        """What was assigned inside may or may not be in force afterwards."""
        for name, before in self._overwritten.pop().items():
            inside, self._values[name] = self._values[name], before
            self._store(name, inside[-_KEPT_AFTER_BRANCH:] + before[:_KEPT_AFTER_BRANCH])

    def choices(self, names: list[str]) -> Iterator[Choice]:
        """Each combination of values; where those are too many, each value at least once."""
        varying = {name: values for name in names if len(values := self.get(name)) > 1}
        if not varying:
            yield {}
        elif prod(map(len, varying.values())) <= _MAX_COMBINATIONS:
            for values_chosen in product(*varying.values()):
                yield dict(zip(varying, values_chosen, strict=True))
        else:
            yield from ({name: value} for name, values in varying.items() for value in values)
