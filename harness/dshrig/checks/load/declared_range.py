"""It takes all of a plugin's faults on a host to tell, so this is a follow-up."""

from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.inquiry import Inquiry
from dshrig.checks.rule import Problem, Rule, version
from dshrig.plugins.requirements import may_be_refused, requirements


def follow_up(inquiry: Inquiry) -> None:
    plugin = inquiry.cases[-1].plugin
    field, ranges = requirements(plugin.manifest) if plugin.manifest else (None, [])
    failing = [
        version(case)
        for side, case in enumerate(inquiry.cases)
        if plugin.manifest and inquiry.is_faulty(side) and not may_be_refused(plugin.manifest, version(case))
    ]
    if field and failing:
        hosts = tuple(dict.fromkeys(failing))
        problem = Problem(
            subject="range",
            severity="note",
            cause=Cause("admits", setting=field, expected=" and ".join(ranges), names=hosts),
            remedy=Remedy("narrow"),
            place=("package.json", plugin.manifest_line(*field.split("."))),
        )
        inquiry.report(-1, RULE, problem)


RULE = Rule("declared-range", "It works on each host that its manifest admits")
