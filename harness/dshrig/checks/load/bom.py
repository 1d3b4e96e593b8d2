from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule


def _inspect(case: Case) -> Iterator[Problem]:
    if case.plugin.manifest and case.plugin.manifest.has_bom and case.plugin.bundles and case.left_out:
        yield Problem(
            subject="package.json",
            cause=Cause("bom"),
            remedy=Remedy("remove-bom"),
            place=("package.json", 1),
            is_certain=True,
        )


RULE = Rule("bom", "The host can read package.json", _inspect)
