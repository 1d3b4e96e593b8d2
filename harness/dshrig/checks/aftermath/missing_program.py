"""A plugin may be meant for a system that has the program, so its absence here proves no fault."""

from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.aftermath.share import left_by
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.inquiry import Doubt, Inquiry
from dshrig.checks.rule import Problem, Rule, version


def _inspect(case: Case) -> Iterator[Problem]:
    for program in left_by(case).missing_programs:
        yield Problem(
            subject=program.text,
            severity="note",
            cause=Cause("unheard", name=program.text),
            remedy=Remedy("listen", name=program.text),
            place=case.place(program),
        )


def follow_up(inquiry: Inquiry) -> None:
    for case in inquiry.cases:
        for program in left_by(case).missing_programs:
            inquiry.doubt(Doubt("needs-program", version(case), name=program.text))


RULE = Rule("missing-program", "It survives the absence of a program that it starts", _inspect, stage=NAME)
