"""Write a fake kernel's executable, and read what its processes logged."""

import json
import math
import sys
from pathlib import Path
from typing import Any

from distlib.scripts import ScriptMaker

import dshrig_fakes
from dshrig.base.errors import InputError
from dshrig_fakes.kernel.behaviours import BEHAVIOURS

_LOG = "kernel-events.jsonl"
_SCRIPT = """import sys
sys.path.append({packages!a})
from dshrig_fakes.kernel.main import main
main({executable!a}, {log!a}, {behaviours!a})
"""


def install_kernel(folder: Path, *behaviours: str, name: str = "wolfram") -> Path:
    """Write an executable that takes `ARGUMENTS`. On Windows its name gets `.exe`."""
    parsed = [_parse(behaviour) for behaviour in behaviours]
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _LOG).touch()
    suffix = ".exe" if sys.platform == "win32" else ""
    stem = name.removesuffix(suffix)
    executable = folder / f"{stem}{suffix}"
    maker = ScriptMaker(None, str(folder))
    maker.clobber, maker.variants = True, {""}
    # In a Windows virtual environment sys.executable is one more launcher.
    python = getattr(sys, "_base_executable", sys.executable)
    maker.executable = f'"{python}"' if " " in python else python
    maker.script_template = _SCRIPT.format(
        packages=str(Path(dshrig_fakes.__file__).parent.parent),
        executable=str(executable),
        log=str(folder / _LOG),
        behaviours=parsed,
    ).replace("%", "%%")
    maker.make(f"{stem} = unused:unused", {"interpreter_args": ["-IS"]})
    return executable


def kernel_events(folder: Path) -> list[dict[str, Any]]:
    """What the kernels in a folder and their descendants logged, oldest first.

    Each has `event`, `time`, `pid` and `role`, which is `kernel` or what a behaviour calls the descendant.
    A `start` adds `argv` and `environment`, a `request` its `message`, and an ignored `signal` its `name`.
    The others are `eof`, `orphaned`, `stdout-closed`, and the ends that a process chose itself:
    `exit`, `quit`, `crash`, `interrupted`, `bad-arguments` and `expired`.
    """
    whole_lines = (folder / _LOG).read_text(encoding="utf-8").split("\n")[:-1]
    return [{"pid": event.pop("process"), **event} for event in map(json.loads, whole_lines)]


def _parse(behaviour: str) -> tuple[str, list[float]]:
    name, has_number, number = behaviour.partition("=")
    if name not in BEHAVIOURS:
        raise InputError(f"A fake kernel has no behaviour {name!r}. Choose from {', '.join(BEHAVIOURS)}.")
    if not has_number:
        return name, []
    if not BEHAVIOURS[name].__defaults__:
        raise InputError(f"The behaviour {name} takes no number. Leave out ={number}.")
    try:
        if 0 <= float(number) < math.inf:
            return name, [float(number)]
    except ValueError:
        pass
    raise InputError(f"{behaviour!r} has no usable number. Write one that is 0 or more, such as {name}=2.")
