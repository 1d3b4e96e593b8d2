"""Let commands share a set of options, which typer reads only from each command's own signature."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """A keyword-only parameter whose type is a dataclass stands for that class's fields."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in parameters.items() if dataclasses.is_dataclass(one.annotation)
    }
    # A command's own option takes the place of a group's with the same name.
    fields = {
        name: {key: one for key, one in inspect.signature(group).parameters.items() if key not in parameters}
        for name, group in groups.items()
    }
    spread = [
        field.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, one in parameters.items()
        for field in fields.get(name, {name: one}).values()
    ]

    @functools.wraps(command)
    def call(**given: object) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    call.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    call.__annotations__ = {one.name: one.annotation for one in spread}
    return call
