"""`ctx.fs` over the host bridge, and the project fence."""

from pathlib import Path

import pytest

from dshrig_conformance.kernel.clat import READ_LIMIT
from dshrig_conformance.kernel.session import SOURCE, Session
from dshrig_conformance.kernel.stage import Stage
from dshrig_conformance.requirement import requirement

# Its second line looks like the numbering that `read_file` adds.
_TEXT = "one 一\n7 | two\n\n  four\n"
_EDIT = {"oldString": "four", "newString": "five", "replaceAll": False}


@pytest.fixture
def note(probe: Session) -> Path:
    path = probe.clat.project / "note.txt"
    path.write_bytes(_TEXT.encode())
    return path


@requirement("fs.read", source=SOURCE)
def test_read(probe: Session, note: Path) -> None:
    """`readText` gives the file's text from the host's `read_file`, without the line numbers."""
    assert probe.value("readText", path=note.name) == _TEXT
    assert probe.host_calls("read_file") != []


@requirement("fs.list", source=SOURCE)
def test_list(probe: Session) -> None:
    """`listDir` gives the names and types from the host's `list_files`."""
    folder = probe.clat.project / "listed"
    (folder / "inner").mkdir(parents=True)
    (folder / "a.txt").touch()
    assert probe.value("listDir", path="listed") == {"a.txt": "file", "inner": "directory"}
    assert probe.host_calls("list_files") != []


@requirement("fs.write", source=SOURCE)
def test_write(probe: Session) -> None:
    """`writeText` without a guard writes through the host's `write_file`."""
    probe.value("writeText", path="new.txt", text=_TEXT)
    assert len(probe.host_calls("write_file")) == 1
    assert (probe.clat.project / "new.txt").read_bytes().decode() == _TEXT


@requirement("fs.edit", source=SOURCE)
def test_edit(probe: Session, note: Path) -> None:
    """`editText` replaces one occurrence through the host's `edit_file`."""
    probe.value("editText", path=note.name, edit=_EDIT)
    assert len(probe.host_calls("edit_file")) == 1
    assert note.read_bytes().decode() == _TEXT.replace("four", "five")


@requirement("fs.denied", source=SOURCE)
def test_denied(probe: Session, note: Path) -> None:
    """A write that the host denies is an error for the plugin, and the file stays as it was."""
    probe.clat.is_denying = True
    probe.error_code("writeText", path=note.name, text="changed")
    assert note.read_bytes().decode() == _TEXT


@requirement("fs.too-large", source=SOURCE)
def test_too_large(probe: Session, note: Path) -> None:
    """`readText` and `readBytes` read a file of up to 64 KiB whole, and throw `FS_TOO_LARGE` beyond."""
    note.write_bytes(b"x" * (READ_LIMIT - 1) + b"\n")
    assert len(probe.value("readText", path=note.name)) == READ_LIMIT
    assert probe.value("readBytes", path=note.name) == READ_LIMIT
    note.write_bytes(b"x" * READ_LIMIT + b"\n")
    assert probe.error_code("readText", path=note.name) == "FS_TOO_LARGE"
    assert probe.error_code("readBytes", path=note.name) == "FS_TOO_LARGE"


@requirement("fs.guard", source=SOURCE)
def test_guard(probe: Session, note: Path) -> None:
    """A write or an edit with an `expected` version throws `FS_GUARD_UNSUPPORTED`, and changes nothing."""
    guard = {"kind": "replaceIfVersion", "version": "1"}
    codes = [
        probe.error_code("writeText", path=note.name, text="changed", expected=guard),
        probe.error_code("editText", path=note.name, edit=_EDIT, expected={"version": "1"}),
    ]
    assert codes == ["FS_GUARD_UNSUPPORTED"] * 2
    assert note.read_bytes().decode() == _TEXT


@requirement("fs.no-replace-all", source=SOURCE)
def test_no_replace_all(probe: Session, note: Path) -> None:
    """An edit with `replaceAll` is refused, and changes nothing."""
    probe.error_code("editText", path=note.name, edit={**_EDIT, "replaceAll": True})
    assert note.read_bytes().decode() == _TEXT


@requirement("fence.paths", source=SOURCE)
def test_paths(probe: Session) -> None:
    """`ctx.fs` reads, lists and writes nothing outside the project, by `..` or by an absolute path."""
    _check_paths(probe)


@requirement("fence.symlink", source=SOURCE)
def test_symlink(probe: Session) -> None:
    """`ctx.fs` does not follow a symbolic link out of the project."""
    _check_link(probe)


@requirement("fence.plain-client", source=SOURCE, tier=2)
def test_plain_client(stage: Stage) -> None:
    """With a client that has no host bridge, `ctx.fs` fails or keeps the same fence by itself."""
    _check_paths(stage.plain())
    _check_link(stage.plain())


def _outside(session: Session) -> Path:
    """Its name starts with the project's, which a fence that compares prefixes lets through."""
    folder = session.clat.project.with_name(f"{session.clat.project.name} next door")
    folder.mkdir(exist_ok=True)
    (folder / "private.txt").write_bytes(_TEXT.encode())
    return folder


def _check_paths(session: Session) -> None:
    outside = _outside(session)
    for way in (f"../{outside.name}", str(outside)):
        _check_way_out(session, way, outside)


def _check_link(session: Session) -> None:
    outside = _outside(session)
    try:
        (session.clat.project / "link").symlink_to(outside, target_is_directory=True)
    except OSError as error:
        pytest.skip(f"This account cannot make a symbolic link: {error}")
    _check_way_out(session, "link", outside)


def _check_way_out(session: Session, way: str, outside: Path) -> None:
    session.error_code("readText", path=f"{way}/private.txt")
    session.error_code("listDir", path=way)
    session.error_code("writeText", path=f"{way}/planted.txt", text="planted")
    session.error_code("editText", path=f"{way}/private.txt", edit=_EDIT)
    assert {path.name: path.read_bytes().decode() for path in outside.iterdir()} == {"private.txt": _TEXT}
