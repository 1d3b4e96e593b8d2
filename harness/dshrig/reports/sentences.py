"""Put a problem into words. A check's `words.toml` has a Jinja template for each kind, by rule."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict

from dshrig import checks
from dshrig.checks.load.denied import withheld
from dshrig.checks.rule import Problem
from dshrig.checks.wording import listed, quoted
from dshrig.trial.observation import Denial

if TYPE_CHECKING:
    from jinja2 import Environment, Template

# What the judge may put in place of any rule's own remedy.
_REMEDIES = {
    "accepted": "Accepted ({{ place }}): {{ reason }}",
    "unconfirmed": "This was not confirmed, as the plugin fails anyway. `dshrig gate` on it alone tells.",
    "fixed": "It does not show on the target.",
    "needs-program": "Run dshrig where {{ name }} is installed, or accept this.",
    "needs-password": "Turn the login off in its row's config, or pass --no-browser.",
    "withheld": "If the sandbox is the cause, accept this, or pass --no-sandbox for a plugin that you trust.",
}
_DENIED = {
    "network": "the network ({})",
    "read": "reading {}",
    "write": "writing {}",
    "process": "starting {}",
    "child": "what {} tried to reach",
    "addon": "the native code of {}",
    "variable": "your {}",
}


def message(rule_id: str, problem: Problem) -> str:
    sentence = filled(templates()[rule_id]["cause"][problem.cause.kind], problem.cause)
    if problem.only_together:
        return f"Only together with {listed(partner.name for partner in problem.partners)}. {sentence}"
    return sentence


def advice(rule_id: str, problem: Problem) -> str:
    kind = problem.remedy.kind
    return filled(_REMEDIES.get(kind) or templates()[rule_id]["remedy"][kind], problem.remedy)


def denials(denied: Iterable[Denial]) -> str:
    cause = withheld(denied)
    return _listed(_denied(cause.denied), cause.more)


@cache
def templates() -> dict[str, dict[str, dict[str, str]]]:
    """By rule, then `cause` or `remedy`, then kind."""
    files = sorted(Path(checks.__file__).parent.glob("*/words.toml"))
    return {rule: words for file in files for rule, words in tomllib.loads(file.read_text("utf-8")).items()}


def _listed(names: Iterable[str], more: int = 0) -> str:
    return listed([*names, *([f"{more} more"] if more else [])])


def _denied(denied: Iterable[tuple[str, str]]) -> list[str]:
    return [_DENIED[kind].format(target) for kind, target in denied]


def _moment(during: str | None) -> str:
    return f"during the {during} check" if during else "at start-up"


@cache
def environment() -> "Environment":
    # Jinja is slow to import, and a run that finds nothing has no use for it.
    from jinja2 import Environment, StrictUndefined

    # Plain text: each form of a report escapes it in its own way.
    plain = Environment(undefined=StrictUndefined, autoescape=False)
    plain.filters |= {"listed": _listed, "quoted": quoted, "denied": _denied, "moment": _moment}
    return plain


@cache
def _compiled(template: str) -> "Template":
    return environment().from_string(template)


def filled(template: str, fields: Struct) -> str:
    return _compiled(template).render(asdict(fields))
