"""The supervisor's own words: one prefixed line each, on stderr."""

import os
import threading

PREFIX = "[dsh-wolfram-supervisor]"
_PATIENCE_SECONDS = 0.2


def say(sentence: str) -> None:
    inert = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in sentence)
    # In a thread, because a full stderr that nobody reads must not keep the supervisor alive.
    writer = threading.Thread(target=_write, args=[f"{PREFIX} {inert}\n".encode()], daemon=True)
    writer.start()
    writer.join(_PATIENCE_SECONDS)


def _write(line: bytes) -> None:
    try:
        os.write(2, line)
    except OSError:
        return
