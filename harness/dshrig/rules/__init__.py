"""Pure functions from what a trial showed to what is wrong. A rule is a file here and a line in RULES."""

from collections.abc import Iterable
from dataclasses import dataclass

from dshrig.rules import (
    apply_failed,
    bom,
    crash,
    duplicate,
    hang,
    host_broken,
    import_failed,
    invalid_config,
    logged_error,
    lost_contribution,
    packaging,
    pending_inject,
    second_copy,
    tool_schema,
    version_gate,
)
from dshrig.rules.case import Case
from dshrig.rules.rule import Problem, Rule

RULES: tuple[Rule, ...] = (
    version_gate.RULE,
    bom.RULE,
    packaging.RULE,
    second_copy.RULE,
    import_failed.RULE,
    invalid_config.RULE,
    duplicate.RULE,
    tool_schema.RULE,
    apply_failed.RULE,
    pending_inject.RULE,
    crash.RULE,
    hang.RULE,
    lost_contribution.RULE,
    logged_error.RULE,
    host_broken.RULE,
)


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


def faults(problems: Problems) -> Problems:
    """The errors in what a plugin does. A refusal is the host's decision, made before the plugin runs."""
    return {
        key: problem
        for key, problem in problems.items()
        if problem.severity == "error" and key.rule != version_gate.RULE.id
    }


def _keyed(rule: Rule, problems: Iterable[Problem]) -> Problems:
    return {Key(rule.id, problem.subject): problem for problem in problems}
