"""Compare the answers of several runs on each host. What varies on the baseline is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from dshrig.checks.scenarios.masks import masked
from dshrig.checks.scenarios.result import Answer


@dataclass(frozen=True)
class Difference:
    # `varies`: among the baseline's own runs. `sometimes`: in some of the target's runs only.
    kind: Literal["always", "sometimes", "varies"]
    # Such as `value.items[0]`.
    path: str
    old: Any = None
    new: Any = None


def differences(olds: list[Answer], news: list[Answer]) -> list[Difference]:
    """A call that fails on one host only is no difference here: the failure is reported as such."""
    if len({answer.failed for answer in (*olds, *news)}) > 1:
        return []
    before, after = [_essence(answer) for answer in olds], [_essence(answer) for answer in news]
    return [
        found
        for part in before[0]
        for found in _compare(part, [one[part] for one in before], [one[part] for one in after])
    ]


def same(left: Any, right: Any) -> bool:
    """As JSON has it: 1 is 1.0, and is not true."""
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def _essence(answer: Answer) -> dict[str, Any]:
    # Hosts word their own errors differently, and keep the codes.
    error = answer.code or (answer.error and answer.error.message)
    return {"status": answer.status, "error": masked(error), "value": masked(answer.value)}


def _parts(value: Any) -> dict[str, Any] | None:
    match value:
        case dict():
            return {f".{key}": item for key, item in value.items()}
        case list():
            return {f"[{index}]": item for index, item in enumerate(value)}
        case str() if len(words := value.split()) > 1:
            return {f" word {index}": word for index, word in enumerate(words)}
    return None


def _outline(value: Any, parts: dict[str, Any] | None) -> object:
    return (isinstance(value, bool), value) if parts is None else (type(value), frozenset(parts))


def _compare(path: str, olds: list[Any], news: list[Any]) -> Iterator[Difference]:
    if all(repr(value) == repr(olds[0]) for value in (*olds, *news)):
        return
    old_parts, new_parts = [_parts(value) for value in olds], [_parts(value) for value in news]
    outline, *others = map(_outline, olds, old_parts)
    if any(other != outline for other in others):
        yield Difference("varies", path)
        return
    changed = [
        value for value, parts in zip(news, new_parts, strict=True) if _outline(value, parts) != outline
    ]
    if changed:
        yield Difference("always" if len(changed) == len(news) else "sometimes", path, olds[0], changed[0])
        return
    for name in old_parts[0] or ():
        inner = [[parts[name] for parts in side if parts] for side in (old_parts, new_parts)]
        for found in _compare(path + name, *inner):
            # A word is shown within its text.
            yield Difference(found.kind, path, olds[0], news[-1]) if isinstance(olds[0], str) else found
