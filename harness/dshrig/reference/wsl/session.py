"""What the plugin knows of the session that calls it."""

import os

from dshrig.seams.context import Context
from dshrig.seams.tools import ToolCall

# Not DSH_WEB_URL: it names the loopback of Windows, which WSL cannot reach in NAT mode.
_FORWARDED = ("DSH_SESSION_ID", "DSH_SHELL", "DSH_HOME")


def shell_facts(ctx: Context, call: ToolCall) -> dict[str, str]:
    service = ctx.shell_env()
    facts = service.collect(call) if service else {}
    return {name: facts[name] for name in _FORWARDED if name in facts}


def session_folder(call: ToolCall) -> str:
    """As Windows spells it. A call from outside any session has the host's."""
    header = getattr(getattr(call.agent, "session", None), "header", None) or {}
    return header.get("cwd") or os.path.realpath(".")
