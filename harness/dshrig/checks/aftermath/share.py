"""What the rules on the aftermath share."""

from dshrig.checks.aftermath.result import NAME, Aftermath
from dshrig.checks.case import Case
from dshrig.checks.load.logged_error import has_run


def left_by(case: Case) -> Aftermath:
    """This plugin's part of the aftermath."""
    whole = case.seen.stage(NAME, Aftermath) or Aftermath()
    return Aftermath(
        hung=tuple(filter(case.owns, whole.hung)),
        thrown=tuple(filter(case.owns, whole.thrown)),
        unhandled=tuple(filter(case.owns, whole.unhandled)),
        started=tuple(filter(case.owns, whole.started)),
        stdout=tuple(filter(case.owns, whole.stdout)),
        files=tuple(filter(case.owns, whole.files)),
        missing_programs=tuple(filter(case.owns, whole.missing_programs)),
    )


def yardstick(baseline: Case | None, target: Case) -> Aftermath | None:
    """The baseline's aftermath, if the plugin ran whole on both hosts. Without one, nothing counts as new."""
    if not baseline or not baseline.seen.stage(NAME, Aftermath):
        return None
    is_whole = has_run(baseline) and has_run(target) and not any(fiber.fault for fiber in target.fibers)
    return left_by(baseline) if is_whole else None
