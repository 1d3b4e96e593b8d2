"""The shapes of a turn and of the web UI on an empty host, read once and then kept in the cache."""

from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.checks.browser.finder import find_driver
from dshrig.diff.surface import Live, Shapes
from dshrig.hosts.host import Host
from dshrig.trial.control import StageFailed, staged_control
from dshrig.trial.stage import Stage

NAME = "api"
_HERE = Path(__file__).resolve().parent


def turn_shapes(host: Host, progress: Progress, sandbox: bool = True) -> Shapes:
    stage = Stage(name=NAME, order=0, module=_HERE / "turn.mjs", control_settings={})
    return _observed(host, stage, progress, sandbox)


def page_shapes(host: Host, progress: Progress, sandbox: bool = True) -> Shapes:
    settings, readable = find_driver("No Chromium, Chrome or Edge was found. Run `{}`.")
    stage = Stage(
        name=NAME, order=0, module=_HERE / "browse.mjs", control_settings=settings, readable=readable
    )
    return _observed(host, stage, progress, sandbox)


def live_of(host: Host, progress: Progress) -> Live:
    def part(is_page: bool) -> Shapes | str:
        try:
            return (page_shapes if is_page else turn_shapes)(host, progress)
        except Unavailable as error:
            return str(error)

    return Live(*parallel_map(part, (False, True)))


def _observed(host: Host, stage: Stage, progress: Progress, sandbox: bool) -> Shapes:
    try:
        shapes = staged_control(host, (stage,), progress, sandbox).seen.stage(NAME, Shapes)
    except StageFailed as failure:
        raise Unavailable(f"The shapes could not be read: {failure}") from failure
    assert shapes
    return shapes
