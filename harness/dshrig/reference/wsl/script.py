"""The text that bash gets, and how it gets there."""

import re
from collections.abc import Mapping, Sequence
from subprocess import list2cmdline

from dshrig.reference.wsl.guard.escapes import quote

# Windows stops at 32,767 UTF-16 units.
LONGEST_COMMAND_LINE = 30_000
_HOME = re.compile(r"~(?:[A-Za-z_][A-Za-z0-9._-]*)?(?:/|\Z)")


def quote_path(path: str) -> str:
    """Only a leading `~` or `~user` is left for bash to expand."""
    if home := _HOME.match(path):
        rest = path[home.end() :]
        return home[0] + (quote(rest) if rest else "")
    return quote(f"./{path}" if path.startswith("-") else path)


def build_script(command: str, workdir: str, env: Mapping[str, str]) -> str:
    """The command has a line of its own: after `cd … &&`, only its first list would depend on the `cd`."""
    exports = "".join(f"export {name}={quote(value)} || exit; " for name, value in env.items())
    return f"{exports}cd {quote_path(workdir)} || exit\n{command}"


def deliver(bash: Sequence[str], script: str, stdin: str | None) -> tuple[list[str], str | None]:
    """The argv and the stdin that have `bash`, an argv ending in its `-c`, run a script of any length."""
    if len(list2cmdline([*bash, script]).encode("utf-16-le")) // 2 <= LONGEST_COMMAND_LINE:
        return [*bash, script], stdin
    # All of it is read before any of it runs, so the command reads only what follows.
    read = f"LC_ALL=C read -r -N {len(script.encode())} dsh_script || exit"
    return [*bash, f'{read}; eval "unset dsh_script; $dsh_script"'], script + (stdin or "")
