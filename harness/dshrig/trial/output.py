"""What a host prints: kept within bounds, and read for what it says about skipped plugins."""

import io
import re
from collections.abc import Callable
from threading import Thread

from dshrig.trial.observation import Skip

_KEPT_BYTES = 64 * 1024
_SKIP = re.compile(
    r'^dsh: (?:skipping profile bundle "(?P<bundle>[^"]+)"'
    r'|disabling profile plugin (?:row "(?P<row>[^"]+)"|(?P<module>\S+)))'
    r": (?:Error: )?(?P<reason>.*)$",
    re.MULTILINE,
)
_INCOMPATIBLE = re.compile(r"Plugin (\S+) is incompatible with dsh")
_TOKEN = re.compile(r"(?<=[?&]token=)[\w-]+")
# A healthy host prints this too.
_BANNER = re.compile(r"^dsh web: http.*", re.MULTILINE)
_TELLING = re.compile(r"^(dshrig: |dsh: |FATAL ERROR|\w*Error\b).*", re.MULTILINE)


class OutputReader(Thread):
    """Drains a pipe and keeps its start and its end, so that a flood costs neither memory nor disk."""

    def __init__(self, pipe: io.BufferedReader, on_skip: Callable[[Skip], None] | None = None) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._on_skip = on_skip
        self._kept = bytearray()
        self.start()

    def run(self) -> None:
        while chunk := self._pipe.read1(_KEPT_BYTES):
            self._kept += chunk
            del self._kept[_KEPT_BYTES:-_KEPT_BYTES]
            if self._on_skip and b"dsh: " in chunk:
                for skip in skips_in(chunk.decode(errors="replace")):
                    self._on_skip(skip)

    def text(self) -> str:
        return _TOKEN.sub("***", bytes(self._kept).decode(errors="replace").replace("\r\n", "\n"))


def skips_in(output: str) -> tuple[Skip, ...]:
    skips = []
    for match in _SKIP.finditer(output):
        refused = _INCOMPATIBLE.search(match["reason"])
        skips.append(Skip(**match.groupdict(), incompatible=refused[1] if refused else None))
    return tuple(skips)


def last_words(output: str) -> str:
    """The line most likely to say why the host stopped."""
    telling = _TELLING.search(output)
    lines = _BANNER.sub("", output).strip().splitlines()
    silence = "it printed no reason" if output.strip() else "it printed nothing"
    return (telling[0] if telling else lines[-1] if lines else silence)[:500]
