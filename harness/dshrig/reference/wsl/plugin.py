"""The WSL plugin: mount this module with `ctx.plugin`."""

import os
from collections.abc import Callable
from functools import partial

import msgspec

from dshrig.base.errors import DshrigError, InputError
from dshrig.reference.wsl.catalogue import Entry, command_entry, environment_entry, path_entry
from dshrig.reference.wsl.command_tool import CommandTool
from dshrig.reference.wsl.environment_tool import summarise
from dshrig.reference.wsl.layout import Layouts
from dshrig.reference.wsl.path_tool import convert_path
from dshrig.reference.wsl.result import Result, render
from dshrig.reference.wsl.runner import Runner
from dshrig.reference.wsl.settings import read_settings
from dshrig.seams.basics import Json
from dshrig.seams.context import Context
from dshrig.seams.tools import Tool, ToolCall

name = "tool-wsl"
inject = ("tools", "subprocess")


def apply(ctx: Context, config: Json) -> None:
    settings = read_settings(os.environ, config)
    for warning in settings.warnings:
        ctx.logger.warn(warning)
    runner = Runner(ctx.subprocess, settings)
    layouts = Layouts(runner)
    command = CommandTool(ctx, settings, runner, layouts)
    if settings.asks_a_person:
        ctx.effect(command.ask_before_danger)
    for tool in (
        _tool(
            command_entry(settings),
            command.execute,
            lambda value: render(msgspec.convert(value, Result)),
            command.card,
        ),
        _tool(
            path_entry(settings),
            partial(convert_path, settings, runner, layouts),
            lambda value: f"{value['input']} -> {value['converted']}",
        ),
        _tool(
            environment_entry(settings),
            partial(summarise, settings, runner, layouts),
            lambda value: value["summary"],
        ),
    ):
        ctx.tools.register(tool)


def _tool(
    entry: Entry,
    run: Callable[[Json, ToolCall], Json],
    text_of: Callable[[Json], str],
    card: Callable[[Json], Json] | None = None,
) -> Tool:
    def execute(arguments: Json, call: ToolCall) -> Json:
        if not isinstance(arguments, dict):
            raise InputError(f"{entry.name}: the arguments must be an object")
        try:
            return run(arguments, call)
        except DshrigError as error:
            raise type(error)(f"{entry.name}: {error}") from None

    return Tool(
        **entry._asdict(),
        execute=execute,
        render=lambda _, value: [{"type": "text", "text": text_of(value)}],
        present_call=card,
    )
