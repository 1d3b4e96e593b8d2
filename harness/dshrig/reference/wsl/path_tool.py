"""The `wsl-path` tool."""

import re

from dshrig.base.errors import InputError
from dshrig.reference.wsl.arguments import chosen_distro, required_text
from dshrig.reference.wsl.layout import Layouts
from dshrig.reference.wsl.paths import translate_path
from dshrig.reference.wsl.runner import Runner
from dshrig.reference.wsl.script import build_script, quote_path
from dshrig.reference.wsl.session import session_folder
from dshrig.reference.wsl.settings import Settings
from dshrig.seams.basics import Json
from dshrig.seams.tools import ToolCall

DIRECTIONS = ("auto", "win", "linux")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def convert_path(
    settings: Settings, runner: Runner, layouts: Layouts, arguments: Json, call: ToolCall
) -> Json:
    path = required_text(arguments, "path")
    direction = arguments.get("direction", "auto")
    if direction not in DIRECTIONS:
        raise InputError(f"direction must be one of {', '.join(DIRECTIONS)}")
    distro = chosen_distro(arguments, settings)
    is_windows = bool(_WINDOWS_PATH.match(path))
    flag = "-u" if direction == "linux" or (direction == "auto" and is_windows) else "-w"
    # Only a relative path depends on the configured folder, which may not exist.
    is_relative = not is_windows and not path.startswith(("/", "~"))
    folder = (settings.workdir or session_folder(call)) if is_relative else "/"
    workdir = layouts.translate(translate_path, folder, distro, call.signal)
    script = build_script(f"wslpath {flag} {quote_path(path)}", workdir, {})
    result = runner.run(runner.bash(script, distro), call.signal)
    if not result.succeeded or result.truncated:
        problem = "the result is too long" if result.truncated else result.complaint
        raise InputError(
            f"could not convert the path ({problem}). Check its drive, distribution and direction."
        )
    return {"input": path, "converted": result.stdout.removesuffix("\n")}
