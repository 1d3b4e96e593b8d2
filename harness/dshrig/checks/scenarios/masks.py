"""Hide the times, ports and ids in an answer. A trial's paths are hidden before it gets here."""

import json
import re
from typing import Any

_CLOCK = r"\d\d?:\d\d(:\d\d)?([.,]\d+)?(\s?[AP]M)?(Z|\s?(GMT|UTC)?[+-]\d\d:?\d\d)?"
_VOLATILE = re.compile(
    rf"\d{{4}}-\d\d-\d\d([T ]{_CLOCK})?|(?<![\d.:]){_CLOCK}(?!\d)"
    r"|(?<![\d.])1[6-9]\d{8}(\d{3})?(\.\d+)?(?!\d)"  # seconds or milliseconds since 1970
    r"|\b\d+(\.\d+)? ?(ms|µs|ns|s|secs?|(milli)?seconds?)\b"
    r"|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|((?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\[::1\]:)|(?<=\bport[ =])|(?<=\bport: ))\d+",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These can be equal in several runs on one host by chance, so repeats alone would not excuse them.
_MEASURES = {
    "ms",
    "time",
    "timestamp",
    "at",
    "elapsed",
    "duration",
    "took",
    "latency",
    "uptime",
    "port",
    "pid",
}
_SETTINGS = {"timeout", "interval", "max", "min", "limit", "default"}
_MASK = "<varies>"


def masked(value: Any, key: str = "") -> Any:
    match value:
        case dict():
            return {name: masked(item, name) for name, item in value.items()}
        case list():
            return [masked(item, key) for item in value]
        case str() | int() | float() if _names_a_volatile(key) and re.search(r"\d", str(value)):
            return _MASK
        case str():
            return _masked_text(value)
        case int() | float() if _VOLATILE.fullmatch(str(value)):
            return _MASK
    return value


def _masked_text(text: str) -> Any:
    # Many tools return their JSON as a text.
    try:
        return masked(json.loads(text)) if text.startswith(("{", "[")) else _VOLATILE.sub(_MASK, text)
    except (ValueError, RecursionError):
        return _VOLATILE.sub(_MASK, text)


def _names_a_volatile(key: str) -> bool:
    words = [word.lower() for word in _WORD.findall(key)]
    is_measure = not _MEASURES.isdisjoint(words) and _SETTINGS.isdisjoint(words)
    return is_measure or words[-1:] in (["id"], ["ids"])
