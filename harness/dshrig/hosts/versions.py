"""DSH versions, which npm spells `0.1.2-alpha.3` and PyPI spells `0.1.2a3`."""

import re
from collections.abc import Iterable
from functools import cmp_to_key

import nodesemver

_PYTHON_STYLE = re.compile(
    r"(\d+\.\d+\.\d+)(?:[-.]?(a|alpha|b|beta|rc)[-.]?(\d+))?(?:\.(post|dev)(\d+))?", flags=re.ASCII
)
_STAGES = {"a": "alpha", "b": "beta"}
# A version names a folder of the cache.
_MAX_LENGTH = 100


def npm_spelling(text: str) -> str | None:
    """A version in either spelling as npm spells it, or None if the text is no version."""
    version = text.strip().lower().removeprefix("v")
    if match := _PYTHON_STYLE.fullmatch(version):
        version, stage, number, suffix, count = match.groups()
        if stage:
            version += f"-{_STAGES.get(stage, stage)}.{number}"
        if suffix:
            separator = "." if stage else "+" if suffix == "post" else "-"
            version += f"{separator}{suffix}.{count}"
    is_version = len(version) <= _MAX_LENGTH and version.isascii() and version[:1].isdigit()
    return version if is_version and nodesemver.parse(version, loose=False) else None


def oldest_first(versions: Iterable[str]) -> list[str]:
    return sorted(sorted(versions), key=cmp_to_key(_compare))


def _compare(left: str, right: str) -> int:
    return int(nodesemver.compare(left, right, loose=False))
