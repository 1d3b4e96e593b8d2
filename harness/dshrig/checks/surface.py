"""What a plugin contributes, and whether a trial got to use it. A check says so with `surfaces(case)`."""

from msgspec import Struct

# Neighbours may use up a check's time, or hide a part of the page.
LATE = frozenset({"no-time", "cut-short", "no-conversation"})
HIDDEN = frozenset({"not-shown", "not-in-menu"})


class Surface(Struct, frozen=True, omit_defaults=True):
    # Such as `tool`, `route`, `listener` or `slot`.
    kind: str
    name: str
    # Why it was not used, as a kind under `[RULE.unused]` in a `words.toml`. None where it was.
    unused: str | None = None
    # Another's words for that, such as an error's.
    quote: str = ""
