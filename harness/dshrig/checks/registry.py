"""Pure functions from what a trial showed to what is wrong. A rule is a file of a check with a RULE."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dshrig import checks
from dshrig.checks.case import Case
from dshrig.checks.inquiry import Inquiry
from dshrig.checks.load import host_broken, version_gate
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.surface import Surface

_MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(checks.__path__, f"{checks.__name__}.")
    if module.name.count(".") > __name__.count(".") and not module.name.endswith(".plan")
]
# The last resort comes last, since it speaks only when no other rule has.
RULES: list[Rule] = sorted(
    (module.RULE for module in _MODULES if hasattr(module, "RULE")), key=lambda rule: rule is host_broken.RULE
)
# By rule, the stage whose result it reads.
STAGES = {rule.id: rule.stage for rule in RULES}
FOLLOW_UPS: list[Callable[[Inquiry], None]] = [one.follow_up for one in _MODULES if hasattr(one, "follow_up")]
_ECHOING = {rule.id for rule in RULES if rule.echoes}
_SURFACES = [one.surfaces for one in _MODULES if hasattr(one, "surfaces")]


@dataclass(frozen=True)
class Key:
    rule: str
    subject: object


Problems = dict[Key, Problem]


def inspect(case: Case) -> Problems:
    """What is wrong with a plugin on one host."""
    problems: Problems = {}
    for rule in RULES:
        if rule.inspect and not (rule is host_broken.RULE and faults(problems)):
            problems |= _keyed(rule, rule.inspect(case))
    return problems


def compare(baseline: Case | None, target: Case) -> Problems:
    """What shows only beside the baseline."""
    problems: Problems = {}
    for rule in RULES:
        if rule.compare:
            problems |= _keyed(rule, rule.compare(baseline, target))
    return problems


def surfaces(case: Case) -> list[Surface]:
    return [surface for find in _SURFACES for surface in find(case)]


def without_echoes(problems: Problems, old: Problems) -> Problems:
    """An echo of an `old` fault, which the baseline has too, may be all that is new."""
    new = [key for key in faults(problems) if key not in old]
    errors = sorted(new, key=lambda key: key.rule in _ECHOING)
    firsts = {problems[key].place: key for key in reversed(errors)}
    echoes = {key for key in errors if key.rule in _ECHOING and problems[key].place[1]} - {*firsts.values()}
    return {key: problem for key, problem in problems.items() if key not in echoes}


def faults(problems: Problems) -> Problems:
    """The errors in what a plugin does. A refusal is the host's decision, made before the plugin runs."""
    return {
        key: problem
        for key, problem in problems.items()
        if problem.severity == "error" and key.rule != version_gate.RULE.id
    }


def _keyed(rule: Rule, problems: Iterable[Problem]) -> Problems:
    return {Key(rule.id, problem.subject): problem for problem in problems}
