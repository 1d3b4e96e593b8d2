"""Real bash, with nothing on its PATH but programs that write down their arguments."""

from pathlib import Path

from dshrig.process.jail import Jail
from dshrig.process.tree import run
from dshrig_conformance.guard.strategies import PROGRAMS

_RECORDER = """printf '%s\\0' "${0##*/}" "$@" $'\\1' >> "$RECORD"\n"""


class StubbedBash:
    def __init__(self, program: Path, folder: Path) -> None:
        # A link on PATH may lie in a folder that the jail hides.
        program = program.resolve()
        self._program, self._folder = program, folder
        self._stubs, self._record = folder / "stubs", folder / "record"
        self._stubs.mkdir()
        for name in PROGRAMS:
            (self._stubs / name).write_text(f"#!{program}\n{_RECORDER}", encoding="utf-8")
            (self._stubs / name).chmod(0o755)

    def calls(self, script: str) -> list[list[str]] | None:
        """None where this bash cannot parse it. Only for scripts that name no absolute path and no device."""
        self._record.write_bytes(b"")
        folder = str(self._folder)
        ended = run(
            [self._program, "--noprofile", "--norc", "-c", script],
            cwd=self._folder,
            env={"PATH": str(self._stubs), "RECORD": str(self._record), "HOME": folder, "TMPDIR": folder},
            timeout=60,
            jail=Jail(writable=(self._folder,), readable=(self._program.parent.parent,)),
        )
        # Bash 5.2 rejects some valid scripts, such as an array with `\;` in a quoted substitution.
        if "syntax error" in ended.stderr:
            return None
        return [call.split("\0") for call in self._record.read_text(encoding="utf-8").split("\0\1\0")[:-1]]
