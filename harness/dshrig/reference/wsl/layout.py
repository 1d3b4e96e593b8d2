"""Translates Windows paths by what the distribution says of itself: its name, and where it mounts drives."""

import posixpath
from contextlib import suppress
from typing import NamedTuple, Protocol

from dshrig.base.errors import Unavailable
from dshrig.reference.wsl.paths import UntranslatablePath
from dshrig.reference.wsl.runner import Runner
from dshrig.seams.basics import AbortSignal

_USUAL_MOUNT_ROOT = "/mnt"
_PROBE = r"""echo "$WSL_DISTRO_NAME"; for drive in {C..Z}; do wslpath -u "$drive:\\" && break; done; true"""


class Translate(Protocol):
    def __call__(self, text: str, /, *, distro: str | None = ..., mount_root: str = ...) -> str: ...


class Layout(NamedTuple):
    name: str
    mount_root: str


class Layouts:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._known: dict[str | None, Layout] = {}

    def translate(self, translate: Translate, text: str, distro: str | None, signal: AbortSignal) -> str:
        """Text with no Windows path in it costs no launch."""
        with suppress(UntranslatablePath):
            if translate(text, distro=distro) == text:
                return text
        # The user can make another distribution the default at any time.
        if distro is None and "wsl" in text.lower():
            self._known.pop(None, None)
        layout = self.of(distro, signal)
        return translate(text, distro=layout.name, mount_root=layout.mount_root)

    def of(self, distro: str | None, signal: AbortSignal) -> Layout:
        if known := self._known.get(distro):
            return known
        answer = self._runner.run(self._runner.bash(_PROBE, distro), signal)
        name, _, drive = answer.stdout.rstrip("/\n").partition("\n")
        if not answer.succeeded or not name:
            raise Unavailable(
                f"could not ask WSL where drives are mounted ({answer.complaint}). Try wsl-env."
            )
        layout = self._known[distro] = Layout(name, posixpath.dirname(drive) or _USUAL_MOUNT_ROOT)
        return layout
