"""Refuses bash commands that would destroy something. It is a safety net and no sandbox."""

from collections.abc import Mapping

from dshrig.reference.wsl.guard.limits import MAX_CHARACTERS, Budget, Refused
from dshrig.reference.wsl.guard.shell import Shell

__all__ = ["judge"]


def judge(command: str, *, stdin: str | None = None, env: Mapping[str, str] | None = None) -> str | None:
    """The reason to refuse `command`, or None. Nothing is run."""
    stdin, env = stdin or "", env or {}
    shell = Shell(Budget(len(command) + min(len(stdin) + sum(map(len, env.values())), MAX_CHARACTERS)))
    try:
        shell.start(command, stdin, env)
    except Refused as refusal:
        return str(refusal)
    return None
