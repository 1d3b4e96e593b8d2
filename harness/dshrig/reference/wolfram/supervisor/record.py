"""Write the record that lets a later sweep find the tree of a supervisor that was killed."""

# ruff: noqa: PTH103, PTH105, PTH108, PTH118

import json
import os
import sys

from dshrig.process import identity
from dshrig.process.marker import PREFIX
from dshrig.reference.wolfram.supervisor.diagnostics import say

FORMAT = 1


def machine_name() -> str:
    if sys.platform == "win32":
        import _socket

        return _socket.gethostname()
    return os.uname().nodename


class RecordFile:
    """Made before the child starts. Supervision goes on without it if it cannot be written."""

    def __init__(self, state_dir: str, marker: str, command: list[str]) -> None:
        self._path = os.path.join(state_dir, f"tree-{marker.removeprefix(PREFIX).lower()}.json")
        self._exists = False
        try:
            self._fields: dict[str, object] = {
                "format": FORMAT,
                "machine": machine_name(),
                "boot": identity.boot_id(),
                "namespace": identity.namespace(),
                "marker": marker,
                "command": command,
                "supervisor": _describe(os.getpid()),
                "child": None,
            }
            os.makedirs(state_dir, 0o700, exist_ok=True)
            self._write()
        except OSError as error:
            say(
                f"No orphan record can be kept in the state directory {state_dir}: "
                f"{error.strerror or error}. Supervising without one; name a writable --state-dir."
            )

    def add_child(self, pid: int) -> None:
        try:
            if self._exists:
                self._fields["child"] = _describe(pid)
                self._write()
        except OSError:
            # The child has already gone, or the disk is full. The first record still holds the marker.
            return

    def remove(self) -> None:
        _remove(self._path)

    def _write(self) -> None:
        # No fsync: what a power cut tears describes processes that it ended too.
        draft = f"{self._path}.part"
        try:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(json.dumps(self._fields).encode() + b"\n")
            os.replace(draft, self._path)
        except OSError:
            _remove(draft)
            raise
        self._exists = True


def _describe(pid: int) -> dict[str, object]:
    if (started := identity.start_time(pid)) is None:
        raise ProcessLookupError(f"process {pid} cannot be looked up")
    return {"pid": pid, "started": started, "image": identity.image_name(pid)}


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        # If it is still there, the next sweep finds its tree gone and removes it.
        return
