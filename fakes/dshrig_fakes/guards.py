"""`python -m dshrig_fakes.guards FAULT`: a guard with one fault, speaking `--jsonl`. It runs nothing."""

import json
import re
import sys
from collections.abc import Callable

from dshrig.reference.wsl.guard import judge


def _pools_flags(command: str) -> str | None:
    words = command.split()
    return judge(command) or ("recursive delete" if "rm" in words and "-R" in words else None)


def _allows_unparsable(command: str) -> str | None:
    reason = judge(command)
    return None if reason and reason.startswith("cannot be parsed") else reason


FAULTS: dict[str, Callable[[str], str | None]] = {
    "allows-all": lambda _: None,
    "refuses-all": lambda _: "refused",
    "gives-no-reason": lambda command: judge(command) and "",
    "allows-unparsable": _allows_unparsable,
    "pools-flags": _pools_flags,
    "matches-text": lambda command: judge(command) or ("disk tool" if "wipefs" in command else None),
    "skips-escapes": lambda command: judge(command.replace("\\x", "x")),
    "skips-eval": lambda command: judge(re.sub(r"\b(eval|trap)\b", "echo", command)),
}

if __name__ == "__main__":
    for line in sys.stdin.buffer:
        reason = FAULTS[sys.argv[1]](json.loads(line)["command"])
        print(json.dumps({"dangerous": reason is not None, "reason": reason}), flush=True)
