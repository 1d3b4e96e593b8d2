"""The supervisor's command line."""

# ruff: noqa: PTH100, PTH111, PTH118

import os

from dshrig.base.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

DEFAULT_GRACE_MS = 1000
CLIENT_SIGTERM_MS = 2000
USAGE = "dshrig-supervise [--grace-ms N] [--state-dir DIR] -- COMMAND..."
HELP = f"""Usage: {USAGE}

Run COMMAND on this stdin and stdout. When stdin ends, a stop signal arrives or COMMAND exits:
close its stdin, wait the grace, and end every process that it started.

  --grace-ms N     How long they get to leave, below {CLIENT_SIGTERM_MS}. Default: {DEFAULT_GRACE_MS}.
  --state-dir DIR  Where to keep the record for `dshrig reclaim`. Default: $DSH_HOME/.dsh-wolfram.
"""


class Options:
    def __init__(self, arguments: list[str]) -> None:
        values = {}
        words = list(arguments)
        self.wants_help = False
        while words and words[0].startswith("-") and (word := words.pop(0)) != "--":
            name, equals, value = word.partition("=")
            if name in ("-h", "--help"):
                self.wants_help = True
                continue
            if name not in ("--grace-ms", "--state-dir"):
                raise InputError(f"There is no option {name!r}. Usage: {USAGE}")
            if not equals and words and words[0] != "--":
                value = words.pop(0)
            if not value:
                raise InputError(f"{name} needs a value. Usage: {USAGE}")
            values[name] = value
        if not self.wants_help and not (words and words[0]):
            raise InputError(f"Name the command to run. Usage: {USAGE}")
        self.command = words
        self.state_dir = os.path.expanduser(values.get("--state-dir") or _default_state_dir())
        grace = values.get("--grace-ms", str(DEFAULT_GRACE_MS))
        try:
            self.grace_ms = int(grace)
        except ValueError:
            raise _not_a_grace(grace) from None
        check_grace(self.grace_ms)


def check_grace(grace_ms: object) -> None:
    if not isinstance(grace_ms, int) or isinstance(grace_ms, bool) or grace_ms < 0:
        raise _not_a_grace(grace_ms)
    if grace_ms >= CLIENT_SIGTERM_MS:
        raise InputError(
            f"A grace of {grace_ms} ms is too long: the MCP client sends SIGTERM {CLIENT_SIGTERM_MS} ms "
            "after it closes stdin, and the process tree must be gone by then. "
            f"Choose a value below {CLIENT_SIGTERM_MS}."
        )


def default_state_dir() -> "Path":
    from pathlib import Path

    return Path(_default_state_dir())


def _default_state_dir() -> str:
    chosen = os.environ.get("DSH_HOME", "")
    home = os.path.expanduser(chosen if chosen.strip() else "~/.dsh")
    return os.path.abspath(os.path.join(home, ".dsh-wolfram"))


def _not_a_grace(value: object) -> InputError:
    return InputError(
        f"The grace must be a whole number of milliseconds from 0 to {CLIENT_SIGTERM_MS - 1}, not {value!r}."
    )
