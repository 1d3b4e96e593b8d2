"""Collected output: the window in memory, offsets, decoding and spill files."""

import re
import stat
from pathlib import Path

from dshrig.seams.provider import Provider
from dshrig.seams.subprocess import Collect
from dshrig_conformance.host.subprocess_stage import (
    SERVICE,
    SPAWN,
    Stage,
    eventually,
    outcome,
    posix_only,
    stdout,
    summary,
)
from dshrig_conformance.requirement import Observed, requirement


@requirement("subprocess.tail-window", source=SPAWN)
def test_memory_holds_the_last_bytes(stage: Stage, observed: Observed) -> None:
    """Memory holds exactly the last `maxBytes` bytes of a stream, and a read from before them is lossy."""
    read = summary(stage.output(b"abcde", Collect(4)).read_from(0))
    observed(read=read)
    assert read == ("bcde", 5, True)


@requirement("subprocess.window-full", source=SPAWN)
def test_a_full_window_loses_nothing(stage: Stage) -> None:
    """Output of exactly `maxBytes` bytes is whole, and is not spilled."""
    read = stage.output(b"abcd", Collect(4, 10)).read_from(0)
    assert (*summary(read), read.spill_path) == ("abcd", 4, False, None)


@requirement("subprocess.window-across-chunks", source=SPAWN)
def test_the_window_cuts_through_chunks(stage: Stage) -> None:
    """Output can be read while the child runs, and the window does not depend on how it arrived."""
    handle = stage.spawn("write(b'abc'); hear('more'); write(b'def')", stdout=Collect(4))
    eventually(lambda: stdout(handle).read_from(0).text == "abc", "the first output can be read")
    stage.say("more")
    outcome(handle)
    assert summary(stdout(handle).read_from(0)) == ("cdef", 6, True)


@requirement("subprocess.read-offsets", source=SPAWN)
def test_offsets_count_from_the_start_of_the_stream(stage: Stage, observed: Observed) -> None:
    """Offsets count bytes of the whole stream, and `nextOffset` is its length wherever a read starts."""
    output = stage.output(b"0123456789", Collect(4))
    reads = [summary(output.read_from(offset)) for offset in (5, 6, 8, 10, 99)]
    observed(reads=reads)
    assert reads == [("6789", 10, True), ("6789", 10, False), ("89", 10, False), *[("", 10, False)] * 2]


@requirement("subprocess.read-consumes-nothing", source=SPAWN)
def test_reading_twice_gives_the_same(stage: Stage) -> None:
    """A read consumes nothing."""
    output = stage.output(b"again", Collect(64))
    assert [output.read_from(0).text, output.read_from(0).text] == ["again", "again"]


@requirement("subprocess.cut-character", source=SPAWN)
def test_a_cut_character_is_replaced(stage: Stage, observed: Observed) -> None:
    """Each byte left of a character that the window or the offset cuts becomes U+FFFD."""
    output = stage.output("€€".encode(), Collect(4))
    texts = [output.read_from(offset).text for offset in (0, 3, 4)]
    observed(texts=texts)
    assert texts == ["\ufffd€", "€", "\ufffd\ufffd"]


@requirement("subprocess.always-utf8", source=SPAWN)
def test_output_is_always_read_as_utf8(stage: Stage, observed: Observed) -> None:
    """Output is read as UTF-8 even when it is UTF-16, and marks and line ends stay as they are."""
    samples = (b"\xff\xfeo\0k\0", b"\xef\xbb\xbfa\r\nb\xf0\x9f\x98")
    texts = [stage.output(data, Collect(64)).read_from(0).text for data in samples]
    observed(texts=[ascii(text) for text in texts])
    assert texts == ["\ufffd\ufffdo\0k\0", "\ufeffa\r\nb\ufffd"]


@requirement("subprocess.separate-streams", source=SPAWN)
def test_each_stream_has_its_own_window(stage: Stage) -> None:
    """Each stream has its own window, and a flood on one does not block the child."""
    handle = stage.spawn("write(b'e' * 2**20, sys.stderr); write(b'out')", stderr=Collect(2))
    outcome(handle)
    assert handle.collected_stderr
    assert summary(handle.collected_stderr.read_from(0)) == ("ee", 2**20, True)
    assert summary(stdout(handle).read_from(0)) == ("out", 3, False)


@requirement("subprocess.spill-whole-stream", source=SPAWN)
def test_the_spill_file_starts_at_the_first_byte(stage: Stage) -> None:
    """On overflow, a spill file holds the raw stream from its first byte."""
    handle = stage.spawn(r"write(b'a\xff'); hear('more'); write(b'\r\ncd')", stdout=Collect(4, 64))
    eventually(lambda: stdout(handle).read_from(0).next_offset == 2, "the first output can be read")
    stage.say("more")
    outcome(handle)
    spill = stdout(handle).read_from(99).spill_path
    assert spill
    assert Path(spill).read_bytes() == b"a\xff\r\ncd"


@requirement("subprocess.spill-on-request", source=SPAWN)
def test_nothing_is_spilled_unasked(stage: Stage) -> None:
    """Without `spill`, overflow is written nowhere."""
    assert stage.output(b"abcde", Collect(4)).read_from(0).spill_path is None


@requirement("subprocess.spill-cap", source=SPAWN)
def test_a_spill_file_goes_when_the_stream_passes_its_cap(stage: Stage) -> None:
    """A spill file may reach `spill.maxBytes`. One byte more deletes it."""
    handle = stage.spawn("write(b'0123456789'); hear('more'); write(b'A')", stdout=Collect(4, 10))
    eventually(lambda: stdout(handle).read_from(0).next_offset == 10, "the first output can be read")
    spill = stdout(handle).read_from(0).spill_path
    assert spill
    assert Path(spill).read_bytes() == b"0123456789"
    stage.say("more")
    outcome(handle)
    assert stdout(handle).read_from(0).spill_path is None
    assert not Path(spill).exists()


def spill_file(stage: Stage) -> Path:
    spill = stage.output(b"abcde", Collect(4, 10)).read_from(0).spill_path
    assert spill
    return Path(spill)


@requirement("subprocess.spill-name", source=SPAWN)
def test_spill_files_have_names_of_their_own(stage: Stage) -> None:
    """Spill files share a folder, and are named by the host, a counter, a random part and the stream."""
    first, second = spill_file(stage), spill_file(stage)
    assert first != second
    assert first.parent == second.parent
    assert first.parent.name.startswith("dsh-subprocess-")
    assert re.fullmatch(r"dsh-subprocess-\d+-\d+-[0-9a-f]{12}-stdout\.log", first.name)


@posix_only
@requirement("subprocess.spill-private", source=SPAWN)
def test_spill_files_are_private(stage: Stage, observed: Observed) -> None:
    """Only the owner can open a spill file or its folder."""
    file = spill_file(stage)
    modes = [stat.filemode(path.stat().st_mode) for path in (file.parent, file)]
    observed(modes=modes)
    assert modes == ["drwx------", "-rw-------"]


@requirement("subprocess.spill-outlives-service", source=SERVICE)
def test_spill_files_outlive_the_service(dsh_provider: Provider, tmp_path: Path) -> None:
    """Disposing the service leaves spill files in place."""
    with dsh_provider.bare_scope() as scope:
        file = spill_file(Stage(scope.ctx.subprocess, tmp_path))
    assert file.read_bytes() == b"abcde"
