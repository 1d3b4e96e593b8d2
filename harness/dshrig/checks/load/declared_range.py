"""Whether a plugin fails on a host that its own manifest admits. The judge asks, once it knows the faults."""

from collections.abc import Sequence

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.plugins.requirements import may_be_refused, requirements


def broken_promise(failing: Sequence[Case]) -> Problem | None:
    if not failing or not (manifest := failing[0].plugin.manifest):
        return None
    field, ranges = requirements(manifest)
    hosts = [
        version(case) for case in failing if not (case.refusal or may_be_refused(manifest, version(case)))
    ]
    if not field or not hosts:
        return None
    return Problem(
        subject="range",
        severity="note",
        cause=Cause(
            "admits", setting=field, expected=" and ".join(ranges), names=tuple(dict.fromkeys(hosts))
        ),
        remedy=Remedy("narrow"),
        place=("package.json", failing[0].plugin.manifest_line(*field.split("."))),
    )


RULE = Rule("declared-range", "It works on each host that its manifest admits")
