"""A fault on the baseline alone is no error, so nothing else says that the manifest admits that host."""

from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.inquiry import Inquiry
from dshrig.checks.rule import Problem, Rule, version
from dshrig.plugins.requirements import may_be_refused, requirements


def follow_up(inquiry: Inquiry) -> None:
    manifest, baseline = inquiry.cases[-1].plugin.manifest, version(inquiry.cases[0])
    if not manifest or not inquiry.is_faulty(0) or inquiry.is_faulty(len(inquiry.cases) - 1):
        return
    field, ranges = requirements(manifest)
    if field and not may_be_refused(manifest, baseline):
        problem = Problem(
            subject="range",
            severity="note",
            cause=Cause("admits", setting=field, expected=" and ".join(ranges), names=(baseline,)),
            remedy=Remedy("narrow"),
            place=("package.json", inquiry.cases[-1].plugin.manifest_line(*field.split("."))),
        )
        inquiry.report(-1, RULE, problem)


RULE = Rule("declared-range", "It works on each host that its manifest admits")
