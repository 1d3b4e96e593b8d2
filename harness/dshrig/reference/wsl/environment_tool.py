"""The `wsl-env` tool."""

import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.reference.wsl import capabilities
from dshrig.reference.wsl.arguments import chosen_distro
from dshrig.reference.wsl.layout import Layouts
from dshrig.reference.wsl.paths import translate_path
from dshrig.reference.wsl.result import Result
from dshrig.reference.wsl.runner import Launch, Runner
from dshrig.reference.wsl.session import session_folder
from dshrig.reference.wsl.settings import Settings
from dshrig.seams.basics import Json, in_background
from dshrig.seams.tools import ToolCall

_KERNEL = 'echo "$WSL_DISTRO_NAME" && uname -srm && { cpus=$(nproc) && echo "nproc: $cpus"; true; }'


def summarise(settings: Settings, runner: Runner, layouts: Layouts, arguments: Json, call: ToolCall) -> Json:
    distro = chosen_distro(arguments, settings)
    launches = {
        "kernel": runner.bash(_KERNEL, distro),
        # The user's profile decides whether docker is on the PATH.
        "capabilities": runner.bash(capabilities.PROBE, distro, login=True),
        "launcher": Launch([runner.launcher(), "--version"]),
        "memory": runner.bash("free -h", distro),
        "disk": runner.bash("df -h / /home 2>/dev/null || df -h /", distro),
        "distribution list": Launch([runner.launcher(), "-l", "-v"]),
    }
    probes = {
        name: in_background(partial(runner.run, launch, call.signal)) for name, launch in launches.items()
    }
    wait(probes.values())
    kernel = probes["kernel"].result()
    if not kernel.succeeded:
        subject = f'distro "{distro}"' if distro else "the default WSL distribution"
        raise Unavailable(f"could not probe {subject}: {kernel.complaint}")
    name, _, machine = kernel.stdout.rstrip().partition("\n")

    def section(probe: str, describe: Callable[[str], str] = str) -> str:
        return _or_unavailable(probe, lambda: describe(_output(probes[probe])))

    def abilities(output: str) -> str:
        facts = capabilities.read_facts(output)
        return "\n".join(capabilities.capability_lines(facts, os.environ.get("USERPROFILE")))

    def workspace() -> str:
        path = layouts.translate(translate_path, session_folder(call), distro, call.signal)
        return capabilities.workspace_line(path, layouts.of(distro, call.signal).mount_root)

    header = (
        f"distro: {name}" + ("" if distro else " (system default)"),
        machine,
        section("capabilities", abilities),
        section("launcher", capabilities.launcher_line),
        _or_unavailable("workspace", workspace),
    )
    sections = (
        "\n".join(line for line in header if line),
        section("memory", lambda table: "\n".join(table.splitlines()[:2])),
        section("disk"),
        section("distribution list", lambda table: f"--- distributions ---\n{table}"),
    )
    return {"summary": "\n\n".join(sections)}


def _output(probe: Future[Result]) -> str:
    result = probe.result()
    if not result.succeeded:
        raise Unavailable(result.complaint)
    if result.truncated:
        raise Unavailable("its output is over DSH_WSL_MAX_OUTPUT_BYTES")
    if not result.stdout.strip():
        raise Unavailable("no output")
    return result.stdout.replace("\r\n", "\n").rstrip()


def _or_unavailable(name: str, describe: Callable[[], str]) -> str:
    try:
        return describe()
    except DshrigError as error:
        return f"[{name} unavailable: {error}]"
