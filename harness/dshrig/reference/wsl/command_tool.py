"""The `wsl` tool."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from dshrig.base.errors import DshrigError, InputError
from dshrig.reference.wsl.approval import Approvals
from dshrig.reference.wsl.arguments import Request, read_request
from dshrig.reference.wsl.background import start_job
from dshrig.reference.wsl.guard import judge
from dshrig.reference.wsl.layout import Layouts
from dshrig.reference.wsl.paths import UntranslatablePath, translate_command, translate_path
from dshrig.reference.wsl.result import Result
from dshrig.reference.wsl.runner import Runner
from dshrig.reference.wsl.script import build_script
from dshrig.reference.wsl.session import session_folder, shell_facts
from dshrig.reference.wsl.settings import Settings
from dshrig.seams.basics import Disposer, Json
from dshrig.seams.context import Context
from dshrig.seams.tools import ToolCall


class Judged(NamedTuple):
    command: str
    workdir: str
    danger: str | None


class CommandTool:
    def __init__(self, ctx: Context, settings: Settings, runner: Runner, layouts: Layouts) -> None:
        self._ctx = ctx
        self._settings = settings
        self._runner = runner
        self._layouts = layouts
        self._approvals = Approvals()

    def ask_before_danger(self) -> Iterator[Disposer]:
        return self._approvals.enforce(self._ctx.tools, self._question_for)

    def execute(self, arguments: Json, call: ToolCall) -> Json:
        is_approved = self._approvals.take(call) or not self._settings.asks_a_person
        request = read_request(arguments, self._settings)
        command, workdir, danger = self._judge(request, call)
        if danger and not (request.allows_dangerous and is_approved):
            advice = (
                "It needs a person's approval, and none was given."
                if request.allows_dangerous
                else "If it is intended, repeat the call with `allowDangerous: true`."
            )
            raise InputError(f"refused a destructive command ({danger}). {advice}")
        script = build_script(command, workdir, self._facts(request, call) | request.env)
        launch = self._runner.bash(
            script, request.distro, login=True, stdin=request.stdin, timeout_ms=request.timeout_ms
        )
        if request.in_background:
            return Result(job_id=start_job(self._ctx, self._runner, launch, command, call.agent)).as_json()
        return self._runner.run(launch, call.signal).as_json()

    def card(self, arguments: Json) -> Json:
        given = arguments if isinstance(arguments, dict) else {}
        card = {
            "card": "terminal",
            "title": given.get("command", ""),
            "description": given.get("description", ""),
        }
        if isinstance(workdir := given.get("workdir"), str) and workdir.strip():
            card["cwd"] = workdir
            with suppress(UntranslatablePath):
                card["cwd"] = translate_path(workdir)
        return card

    def _question_for(self, call: ToolCall) -> str | None:
        arguments = call.arguments
        if (
            call.name != "wsl"
            or not isinstance(arguments, dict)
            or arguments.get("allowDangerous") is not True
        ):
            return None
        try:
            danger = self._judge(read_request(arguments, self._settings), call).danger
        except DshrigError:
            # `execute` meets the same error and reports it. If it does not, it has no approval.
            return None
        return danger and f"runs a destructive command in WSL ({danger})"

    def _judge(self, request: Request, call: ToolCall) -> Judged:
        command = request.command
        if request.translates_paths:
            command = self._layouts.translate(translate_command, command, request.distro, call.signal)
        folder = request.workdir or self._settings.workdir or session_folder(call)
        workdir = self._layouts.translate(translate_path, folder, request.distro, call.signal)
        danger = judge(build_script(command, workdir, {}), stdin=request.stdin, env=request.env)
        return Judged(command, workdir, danger)

    def _facts(self, request: Request, call: ToolCall) -> dict[str, str]:
        facts = shell_facts(self._ctx, call)
        if home := facts.pop("DSH_HOME", None):
            # A home in another distribution has no path in this one.
            with suppress(UntranslatablePath):
                facts["DSH_HOME"] = self._layouts.translate(translate_path, home, request.distro, call.signal)
        return facts
