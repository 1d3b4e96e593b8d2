"""From settings to the command that mcp-client starts, and the policy that goes with it."""

import sys
from dataclasses import dataclass
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.reference.wolfram.discovery import Kernel, find_kernel, named_program
from dshrig.reference.wolfram.machine import Machine, NoAnswer
from dshrig.reference.wolfram.policy import DEFAULT_TIERS, Table, policy_table
from dshrig.reference.wolfram.settings import Settings
from dshrig.reference.wolfram.supervisor.options import default_state_dir
from dshrig.seams.basics import Json

KERNEL_ARGUMENTS = (
    "-run",
    'PacletSymbol["Wolfram/AgentTools","Wolfram`AgentTools`StartMCPServer"][]',
    "-noinit",
    "-noprompt",
)
# -P keeps the working folder off the import path: it is the project that the agent writes to.
PYTHON_MODULE = (sys.executable, "-P", "-m")
_SUPERVISOR = "dshrig.reference.wolfram.supervisor"
# In place of the user's own list, which may carry secrets across.
_WSLENV = "MCP_SERVER_NAME/w"
_WSLPATH_SECONDS = 10


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    state_dir: Path
    # The config of mcp-client.
    client: dict[str, Json]
    policy: Table
    warnings: list[str]


def plan_launch(settings: Settings, machine: Machine) -> Launch:
    kernel = find_kernel(machine, settings.command, settings.installation_directory)
    # mcp-client strips DSH_HOME, so the supervisor could not work this folder out.
    state_dir = Path(Machine().path(settings.state_dir or str(default_state_dir())))
    warnings = [
        f"{tool} is not a known AgentTools tool. If it is misspelt, its setting ({tier}) does nothing."
        for tool, tier in settings.tiers().items()
        if tool not in DEFAULT_TIERS
    ]
    options = ["--grace-ms", str(settings.grace_ms), "--state-dir", str(state_dir)]
    program = _program(settings, machine, kernel, warnings)
    argv = [*PYTHON_MODULE, _SUPERVISOR, *options, "--", *program, *KERNEL_ARGUMENTS]
    client = {
        "transport": "stdio",
        "serverName": settings.server_name,
        "command": argv[0],
        "args": argv[1:],
        # For any kernel in WSL, since a script may stand in front of a Windows one.
        "env": {
            "MCP_SERVER_NAME": settings.wolfram_server,
            **({"WSLENV": _WSLENV} if machine.is_wsl else {}),
        },
        # Otherwise a kernel that cannot start loads as a success with no tools.
        "failOnStartupError": True,
    }
    return Launch(kernel, state_dir, client, policy_table(settings.server_name, settings.tiers()), warnings)


def _program(settings: Settings, machine: Machine, kernel: Kernel, warnings: list[str]) -> list[str]:
    """A signal from WSL reaches only the interop stub, so a Windows tree needs a supervisor on its side."""
    target = machine.target(kernel.path)
    is_interop = machine.platform != "win32" and target.suffix.lower() == ".exe"
    if is_interop and not machine.is_wsl:
        raise InputError(f"{target} is a Windows program, and this is not WSL. Name this system's kernel.")
    if settings.windows_supervisor is None:
        if is_interop:
            warnings.append(
                "Processes that the kernel starts on Windows cannot be ended from WSL. Install dshrig on "
                "Windows too, and name its dshrig-supervise.exe with --windows-supervisor."
            )
        return [str(kernel.path)]
    if not is_interop:
        raise InputError("A Windows supervisor is only for a Windows kernel run from WSL. Leave it out.")
    supervisor = named_program(machine, "Windows supervisor", settings.windows_supervisor)
    try:
        windows_path = machine.ask(["wslpath", "-w", str(target)], _WSLPATH_SECONDS)
    except NoAnswer as reason:
        raise Unavailable(f"wslpath could not translate {target} ({reason}). Check WSL interop.") from None
    # Half, so that it has finished before the outer supervisor ends its stub.
    return [str(supervisor), "--grace-ms", str(settings.grace_ms // 2), "--", windows_path]
