"""JSON as JavaScript has it."""

import math

from dshrig.seams.basics import Json


def is_number(value: object) -> bool:
    """Negative zero is left out, since it would come back from JSON as zero."""
    if isinstance(value, float):
        return math.isfinite(value) and (value != 0 or math.copysign(1, value) > 0)
    return isinstance(value, int) and not isinstance(value, bool)


def is_lossless(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_lossless(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(is_lossless, value))
    return value is None or isinstance(value, str | bool) or is_number(value)


def detached(value: Json) -> Json:
    """A copy as it would come back from the host, which has no tuples and cannot tell 1.0 from 1."""
    if isinstance(value, dict):
        return {key: detached(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [detached(item) for item in value]
    if isinstance(value, float) and is_number(value) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value
