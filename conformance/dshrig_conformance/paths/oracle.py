"""The words that real bash makes of a command."""

from dataclasses import dataclass
from pathlib import Path

from dshrig.process.jail import Jail
from dshrig.process.tree import run
from dshrig_conformance.waiting import PATIENCE

# The text comes from the program under test. A restricted shell with nothing on PATH starts no program and
# writes no file, and `record` is all that is left to call.
_SCRIPT = r"""
record() { printf '%s\0' "$@"; }
for name in $(compgen -b); do
  case $name in enable | eval | printf | set) ;; *) enable -n "$name" ;; esac
done
enable -n enable
set -r
eval "$1"
"""


@dataclass(frozen=True)
class Bash:
    program: Path
    empty_folder: Path

    def recorded(self, command: str) -> list[str]:
        """The arguments of each `record` in the command, then whatever bash complained of."""
        ended = run(
            [self.program, "--norc", "--noprofile", "-c", _SCRIPT, "bash", command],
            cwd=self.empty_folder,
            env={"PATH": str(self.empty_folder)},
            timeout=PATIENCE,
            jail=Jail(writable=(), readable=(self.empty_folder, self.program.resolve().parents[1])),
        )
        return [*ended.stdout.split("\0")[:-1], *ended.stderr.splitlines()[:1]]
