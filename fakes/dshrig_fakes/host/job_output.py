"""The two ways in which a job's output reaches a read, which gives text and whether some was lost."""

from collections import deque
from collections.abc import Callable
from threading import Event

from dshrig.seams.basics import in_background
from dshrig_fakes.host.log import Log
from dshrig_fakes.host.turns import Steps, Turns

POLL_SECONDS = 0.15
BUFFER_BYTES = 256 * 1024


class AskedOutput:
    def __init__(self, source: Callable[[], str] | None) -> None:
        self._source = source
        self._final = ""

    def end(self, final: str) -> None:
        self._final = final

    def read(self) -> tuple[str, bool]:
        return self._source() if self._source else self._final, False


class BufferedOutput:
    def __init__(self, source: Callable[[], str] | None, turns: Turns, log: Log) -> None:
        self._source = source
        self._is_streamed = source is not None
        self._log = log
        self._chunks: deque[bytes] = deque()
        self._is_lossy = False
        self._final = ""
        self._ended = Event()
        turns.start(self._keep_polling())

    def end(self, final: str) -> None:
        self._ended.set()
        self._poll()
        self._final = "" if self._is_streamed else final

    def read(self) -> tuple[str, bool]:
        # A character that the limit cut is left out.
        read = b"".join(self._chunks).decode("utf-8", "ignore") + self._final, self._is_lossy
        self._chunks.clear()
        self._final, self._is_lossy = "", False
        return read

    def _keep_polling(self) -> Steps[None]:
        while self._source and not self._ended.is_set():
            self._poll()
            yield in_background(lambda: self._ended.wait(POLL_SECONDS))

    def _poll(self) -> None:
        try:
            text = self._source() if self._source else ""
        except Exception as error:
            self._log.warn(f"jobs: an output source failed; its stream stops here: {error}")
            self._source = None
            return
        if text:
            chunk = text.encode("utf-8", "replace")
            self._is_lossy |= len(chunk) > BUFFER_BYTES
            while self._chunks and sum(map(len, self._chunks)) + len(chunk) > BUFFER_BYTES:
                self._chunks.popleft()
                self._is_lossy = True
            self._chunks.append(chunk[-BUFFER_BYTES:])
