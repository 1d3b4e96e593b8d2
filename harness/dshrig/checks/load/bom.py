from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule


def _inspect(case: Case) -> Iterator[Problem]:
    if case.plugin.manifest and case.plugin.manifest.has_bom and case.plugin.bundles and case.left_out:
        yield Problem(
            subject="package.json",
            message="package.json starts with a byte order mark (BOM), so the host cannot read it.",
            advice="Save it as UTF-8 without a BOM.",
            place=("package.json", 1),
        )


RULE = Rule("bom", "The host can read package.json", _inspect)
