"""How what a requirement observed travels with its pytest report."""

import dataclasses

PROPERTY = "observed"


def plain(value: object) -> object:
    """The JSON form of the few other values that seams return."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    raise TypeError(f"observed() takes plain data, not {type(value).__name__}")
