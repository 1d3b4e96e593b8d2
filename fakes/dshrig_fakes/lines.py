"""What differs between the releases of DSH that the stand-in and the shim can follow."""

from dataclasses import dataclass, replace

from dshrig.base.errors import InputError
from dshrig.hosts.versions import npm_spelling


@dataclass(frozen=True, kw_only=True)
class Line:
    """Releases that behave alike. The defaults are the oldest's."""

    tells_pid: bool = True
    hears_abort_after_done: bool = False
    # `spawn` refuses these in `env`, in any case.
    reserved_child_variables: tuple[str, ...] = ()

    counts_jobs: bool = True
    takes_session_ids: bool = False
    # Polled into a bounded buffer that a read empties, and not asked for at each read.
    buffers_job_output: bool = False
    adds_kill_reason: bool = False

    knows_cancel_decision: bool = False
    keeps_denial_code: bool = False

    declares_session_file: bool = True
    names_profile: bool = False


_FIRST = Line()
_SECOND = replace(_FIRST, tells_pid=False, hears_abort_after_done=True, declares_session_file=False)
_THIRD = replace(
    _SECOND,
    reserved_child_variables=("DSH_SUBPROCESS_CONTROL",),
    counts_jobs=False,
    takes_session_ids=True,
    buffers_job_output=True,
    adds_kill_reason=True,
    knows_cancel_decision=True,
    keeps_denial_code=True,
    names_profile=True,
)
# Oldest first, and only those that were compared: a release between two of them may be like neither.
LINES = {
    **dict.fromkeys(("0.1.0-rc.8", "0.1.1-rc.1", "0.1.1-rc.2", "0.1.2-alpha.3", "0.1.2-rc.1"), _FIRST),
    "0.1.5-rc.1": _SECOND,
    "0.2.1-rc.2": _THIRD,
}
NEWEST = list(LINES)[-1]


def known_release(typed: str) -> str:
    """As `LINES` spells it."""
    if (release := npm_spelling(typed)) and release in LINES:
        return release
    raise InputError(
        f"The stand-in cannot follow {typed!r}. Name one of {', '.join(LINES)}, or use a real host."
    )


def line_of(release: str) -> Line:
    return LINES[known_release(release)]
