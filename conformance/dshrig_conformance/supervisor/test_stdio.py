"""The client and the kernel must not be able to tell that something stands between them."""

import json
import random
import time

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor.client import EVALUATION, Client
from dshrig_conformance.supervisor.rig import LONG_GRACE_MS, SERVER, SOURCE, STUBBORN, Rig
from dshrig_conformance.waiting import PATIENCE, in_some_attempt, within
from dshrig_fakes.kernel import ARGUMENTS
from dshrig_fakes.kernel.behaviours import NOISE_ON_STDERR, NOISE_ON_STDOUT, PNG

QUIT = b"Quit\n"
LARGE = 1_000_000
# More than two pipes and the buffer between them hold.
_IN_FLIGHT = 1 << 18


@requirement("stdio.launch", source=SOURCE)
def test_launch(rig: Rig) -> None:
    """The child is started once, with its arguments word for word and with MCP_SERVER_NAME."""
    rig.install()
    rig.spawn().answers()
    starts = [(one["argv"][1:], one["environment"].get("MCP_SERVER_NAME")) for one in rig.events("start")]
    assert starts == [(list(ARGUMENTS), SERVER)]


@requirement("stdio.bytes", source=SOURCE)
def test_bytes(rig: Rig) -> None:
    """Every byte passes unchanged in both directions: CR, LF, NUL, a BOM and invalid UTF-8 too."""
    sent = b"\xef\xbb\xbf\r\n\n\r\x1a\x00\xff\xc3(" + bytes(range(256)) + "中文".encode() * 30_000
    sent += random.Random(0).randbytes(LARGE) + b"\nthe end\n"
    client = _echoing(rig)
    client.send(sent)
    client.receives(b"the end")
    within(2, lambda: len(client.stdout) >= len(sent))
    assert _difference(client.stdout, sent) is None


@requirement("stdio.unbuffered", source=SOURCE)
def test_unbuffered(rig: Rig) -> None:
    """Bytes are passed on at once, without waiting for the end of a line."""
    client = _echoing(rig)
    client.send(b"half a line")
    client.receives(b"half a line")
    assert b"half a line" in client.stdout


@requirement("stdio.stdout-clean", source=SOURCE, needs=("tree.child",))
def test_stdout_clean(rig: Rig) -> None:
    """From the start to a forced end, stdout holds what the child wrote and nothing else."""
    rig.install("noise", *STUBBORN)
    client = rig.supervise()
    client.close_stdin()
    assert client.whole_stdout() == NOISE_ON_STDOUT + b'{"jsonrpc":"2.0","id":"ping-1.","result":{}}\n'


@requirement("stdio.stderr", source=SOURCE)
def test_stderr(rig: Rig) -> None:
    """The child's stderr reaches the supervisor's stderr unchanged."""
    rig.install("noise")
    client = rig.supervise()
    client.send(QUIT)
    client.exit_status()
    within(2, lambda: NOISE_ON_STDERR in client.stderr)
    assert NOISE_ON_STDERR in client.stderr


@requirement("stdio.large-reply", source=SOURCE)
def test_large_reply(rig: Rig) -> None:
    """A reply of 8 MB on one line, with an image, arrives whole."""
    rig.install(f"large-replies={8 * LARGE}", "image-replies")
    client = rig.supervise()
    client.send(EVALUATION)
    assert client.answers(), "The kernel's next reply did not arrive."
    _, text, image, _ = _content(client.stdout)
    assert (len(text["text"]), image["data"]) == (8 * LARGE, PNG)


@requirement("stdio.last-reply", source=SOURCE, tier=2)
def test_last_reply(rig: Rig) -> None:
    """What the child wrote just before it exited reaches even a client that reads slowly."""

    def check() -> None:
        rig.install(f"large-replies={LARGE}")
        client = rig.supervise(LONG_GRACE_MS)

        def dawdle() -> None:
            """Keeps every pipe full until the kernel is gone, even if its exit takes a while."""
            is_near_the_end = len(client.stdout) > LARGE - _IN_FLIGHT
            if within(0.1 if is_near_the_end else 0, lambda: not client.living()):
                client.before_read = lambda: None
                time.sleep(0.2)

        client.before_read = dawdle
        client.send(EVALUATION + QUIT)
        assert len(_content(client.whole_stdout())[1]["text"]) == LARGE

    in_some_attempt(check)


@requirement("stdio.reply-after-eof", source=SOURCE)
def test_reply_after_eof(rig: Rig) -> None:
    """A request sent just before the end of stdin is delivered, and its reply within the grace is too."""

    def check() -> None:
        rig.install("busy=0.1")
        client = rig.supervise(LONG_GRACE_MS)
        client.send(EVALUATION)
        client.close_stdin()
        assert _content(client.whole_stdout())[0]["text"] == "Out[1]= 2"

    in_some_attempt(check)


def _echoing(rig: Rig) -> Client:
    rig.install("echoes")
    client = rig.spawn()
    assert rig.logs("start"), f"The child was not started in {PATIENCE} s."
    return client


def _content(stdout: bytes) -> list[dict[str, str]]:
    lines = [line for line in stdout.split(b"\n")[:-1] if b'"evaluation"' in line]
    assert lines, f"The reply is missing or cut short: stdout ended after {len(stdout)} bytes."
    content: list[dict[str, str]] = json.loads(lines[0])["result"]["content"]
    return content


def _difference(got: bytes, sent: bytes) -> str | None:
    if got == sent:
        return None
    pairs = enumerate(zip(got, sent, strict=False))
    at = next((at for at, (one, other) in pairs if one != other), min(len(got), len(sent)))
    return f"at byte {at}, {got[at : at + 12]!r} came back for {sent[at : at + 12]!r}"
