"""Why a finding is there and what mends it, as data. A check's `words.toml` has the words for each kind."""

import re
from collections.abc import Sequence

from msgspec import Struct

from dshrig.diff.model import Change, Subject
from dshrig.trial.observation import Fault

# How V8 names the member when code calls, iterates or destructures one that is undefined.
_USED = re.compile(
    r"(?<![\w$?.()])([\w$?.()]+) (?:is not (?:a function|a constructor|(?:async )?iterable)"
    r"|or its return value)|of '([\w$?.()]+)' as it is undefined"
)


class Quote(Struct, frozen=True, omit_defaults=True):
    """What a plugin, a host or V8 said."""

    text: str
    # The class of the error, where it was one.
    name: str = ""

    def __str__(self) -> str:
        return self.text if self.name in ("", "Error") else f"{self.name}: {self.text}"


class Changed(Struct, frozen=True, omit_defaults=True):
    """A part of an answer that differs between the hosts. The other fields are JSON, cut short."""

    path: str
    old: str = ""
    new: str = ""
    # Of a table, only the keys that differ.
    lost: str = ""
    gained: str = ""


class Cause(Struct, frozen=True, omit_defaults=True):
    """It holds no more of a plugin's text than its message shows."""

    kind: str
    # The kind of thing that the rule itself has found the host to lack.
    missing: Subject | None = None
    # Versions of DSH.
    host: str = ""
    baseline: str = ""
    error: Quote | None = None
    # What the plugin asks for and does not get: a specifier, its export, `Owner.member`, services.
    module: str = ""
    symbol: str = ""
    member: str = ""
    services: tuple[str, ...] = ()
    package: str = ""
    slot: str = ""
    event: str = ""
    row: str = ""
    setting: str = ""
    file: str = ""
    # What it is about, where no field above fits: `what` is a sort of thing, such as "tool" or "port".
    what: str = ""
    name: str = ""
    names: tuple[str, ...] = ()
    # The other plugin that has a part in it.
    plugin: str = ""
    # How many plugins the boot had.
    company: int = 0
    scenario: str = ""
    status: int | None = None
    expected: str = ""
    actual: str = ""
    changed: tuple[Changed, ...] = ()
    # Each with its kind first.
    denied: tuple[tuple[str, str], ...] = ()
    # How many more there are than it lists.
    more: int = 0
    # The check that was running. None at start-up.
    during: str | None = None
    # It is in a part that the plugin started, and the rest runs on.
    nested: bool = False
    in_browser: bool = False
    blocks_ui: bool = False

    @property
    def said(self) -> str:
        """The text that dshrig did not write: an error, or an answer."""
        return f"{self.error or ''} {self.actual}".strip()


class Remedy(Struct, frozen=True, omit_defaults=True):
    kind: str
    host: str = ""
    package: str = ""
    # What it acts on.
    name: str = ""
    # What may take the place of that which is gone.
    candidates: tuple[str, ...] = ()
    # Each symbol, with the packages that export it now.
    moves: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # Where the user accepted the finding, and why.
    place: str = ""
    reason: str = ""


# For a fault that one trial showed, of a plugin that a survey did not try again.
UNCONFIRMED = Remedy("unconfirmed")


def quote(fault: Fault) -> Quote:
    return Quote(" ".join(fault.message.split()), fault.name)


def removals_behind(cause: Cause, changes: Sequence[Change]) -> list[Change]:
    """The removals that the cause names in full, with their module or owner."""
    removals = _removals(cause, changes)
    chains = undefined_in(cause.said)
    named = [change for change in removals if _is_asked_for(change, cause)]
    return [*dict.fromkeys(named + [one for chain in chains for one in _spelt_out(chain, removals)])]


def likely_removals(cause: Cause, changes: Sequence[Change]) -> list[Change]:
    """Also those that its error only hints at. Good for a reader, and proof of nothing."""
    found = removals_behind(cause, changes)
    if cause.said and not cause.missing:
        removals, text = _removals(cause, changes), cause.said
        words = {word.rstrip(".") for word in re.findall(r"[\w$@/.-]+", text)}
        found += [change for change in removals if _is_mentioned(change, text, words)]
        for chain in undefined_in(text):
            found += [] if _spelt_out(chain, removals) else _only_candidate(chain, removals)
    return [*dict.fromkeys(found)]


def undefined_in(text: str) -> list[str]:
    """The expressions that V8 says were used and are not there, such as `ctx.settings.register`."""
    return [(used or taken).replace("?.", ".") for used, taken in _USED.findall(text)]


def _removals(cause: Cause, changes: Sequence[Change]) -> list[Change]:
    # A page has services of its own, which the diff does not cover.
    foreign = ("service", "service-member") if cause.in_browser else ()
    return [change for change in changes if change.action == "removed" and change.subject not in foreign]


def _is_asked_for(change: Change, cause: Cause) -> bool:
    match change.subject:
        case "export":
            return (change.module, change.name) == (cause.module, cause.symbol)
        case "package":
            return f"{cause.module}/".startswith(f"{change.name}/")
        case "module":
            return change.name == cause.module
        case "service":
            return change.name in cause.services
        case "row":
            return cause.missing == "row" and change.name == cause.row
        case "config-key":
            return change.owner == cause.row and change.name.removeprefix(f"{cause.row}.") == cause.setting
        case "member" | "service-member":
            return (change.subject, change.name) == (cause.missing, cause.member)
        case "event":
            return change.name == cause.event and cause.missing == "event"
    return False


def _spelt_out(chain: str, removals: list[Change]) -> list[Change]:
    """`agent.session.events` means `Session.events`."""
    return [
        change
        for change in removals
        if change.member
        and chain.endswith(f".{change.member}")
        and f".{chain}".lower().endswith(f".{change.name}".lower())
    ][:1]


def _only_candidate(chain: str, removals: list[Change]) -> list[Change]:
    """A variable can have any name, so the owner is not always known."""
    # Below `ctx` the owner is a service by its real name, which has lost nothing.
    if chain.split(".")[-3:-2] == ["ctx"]:
        return []
    public = [one for one in removals if one.member and not one.private and chain.endswith(f".{one.member}")]
    services = [change for change in public if change.subject == "service-member"]
    candidates = {change.name: change for change in services or public}
    return [*candidates.values()] if len(candidates) == 1 else []


def _is_mentioned(change: Change, text: str, words: set[str]) -> bool:
    match change.subject:
        case "export":
            return change.module in words and change.name in words
        case "package" | "module":
            return any(f"{word}/".startswith(f"{change.name}/") for word in words)
        case "service":
            return f'"{change.name}"' in text and bool({"service", "inject"} & words)
    return bool(change.member) and change.name in words
