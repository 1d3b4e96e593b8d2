"""Reading and listing the text of plugins and hosts."""

import re
from collections.abc import Iterable

from dshrig.checks.causes import quote
from dshrig.trial.observation import Fault

# A trial has no internet, and whether a plugin says so before the trial ends is chance.
NO_NETWORK = re.compile(
    r"Failed to fetch|fetch failed|Network ?Error|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|ETIMEDOUT"
)
# The code is wrong, whatever it was given.
DEFECT = re.compile(r"is not (a function|a constructor|defined)|without inject|SyntaxError|the trial took")
# Nothing that it was given, and nothing that it was denied, can make code do this.
ALWAYS_WRONG = re.compile(r"ReferenceError|\b(ctx|context)\.[\w.]+ is not a function|without inject")
_VOLATILE = re.compile(r"<(?:host|trial)>[^\s'\")]*|\b[0-9a-f]{8,}(-[0-9a-f]{4,})*\b|\d+")


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def quoted(names: Iterable[str]) -> str:
    return listed(f'"{name}"' for name in names)


def described(fault: Fault) -> str:
    return str(quote(fault))


def steady(message: str) -> str:
    """Without the paths, ports, ids and times that differ from trial to trial."""
    return _VOLATILE.sub("#", message)


def essence(fault: Fault) -> object:
    """The same for the same fault on any host."""
    return fault.frames[0] if fault.frames else steady(fault.message)
