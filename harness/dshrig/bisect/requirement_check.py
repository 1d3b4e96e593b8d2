"""A requirement of `dshrig replay` as the check."""

from dataclasses import replace

from dshrig.base.errors import InputError, Unavailable
from dshrig.bisect.check import Build, Check, Reading
from dshrig.bisect.model import Symptom
from dshrig.replay.host_suite import CONTRACTS, suite_on
from dshrig.replay.suite import Suite, list_requirements, run_suite


class RequirementCheck(Check):
    def __init__(self, requirement: str) -> None:
        ids = [one.id for one in list_requirements(Suite(folder=CONTRACTS), [requirement])]
        if len(ids) > 1:
            raise InputError(f"{requirement!r} names {len(ids)} requirements. Give one of: {', '.join(ids)}.")
        (self._id,) = ids

    def read(self, build: Build) -> Reading:
        report = run_suite(replace(suite_on(build.host, build.spec), workers=1), [self._id])
        (checked,) = report.requirements
        if checked.result == "fail":
            message = f"This does not hold: {checked.statement} ({checked.message})"
            return Reading({self._id: Symptom(rule=self._id, message=message)})
        if checked.result == "skip":
            is_own_skip = report.problem is None or report.problem.startswith("Nothing was checked")
            raise Unavailable(f"{self._id} was skipped: {checked.message}" if is_own_skip else report.problem)
        return Reading(doubt=report.problem)

    def command(self, good: Build, bad: Build) -> list[str]:
        return ["dshrig", "replay", bad.spec, "--only", self._id]
