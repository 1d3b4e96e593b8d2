import json
import tarfile

import pytest

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import MAX_FILE_BYTES
from dshrig.plugins import tarball
from dshrig.plugins.plugin import Plugin

IDENTITY = {"name": "demo", "version": "1.0.0"}
MANIFEST = {"package/package.json": json.dumps(IDENTITY)}
LONG = "x" * 5000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "has no package.json"),
        ("", "not valid JSON"),
        ('{"name": "demo",\n"vers', "not valid JSON.* line 2"),
        ("[]", "must hold a JSON object"),
        ("[" * 100_000, "too deep"),
        (" " * (MAX_FILE_BYTES + 1), "limit of 4 MB"),
        ('{"name": 5, "version": "1.0.0"}', 'valid "name"'),
        ('{"name": "../up", "version": "1.0.0"}', 'valid "name"'),
        ('{"name": "demo", "version": [1]}', '"version"'),
        (json.dumps(IDENTITY | {"exports": {".": {"import": "./lib/a.js"}}}), "not built"),
        (json.dumps(IDENTITY | {"main": LONG}), "not built"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_folder_is_named_with_its_cause(content, message, tmp_path, prepare):
    if content is not None:
        (tmp_path / "package.json").write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        prepare(tmp_path)


@pytest.mark.parametrize(
    "argument", ["", "./absent", "absent.tgz", "~nobody-here/x", "link:absent", "--help", LONG], ids=len
)
def test_an_argument_that_names_nothing_is_refused(argument, prepare):
    with pytest.raises(InputError, match="no folder, tarball, npm package or git"):
        prepare(argument)


@pytest.mark.parametrize("value", [5, True, None, [[]], {"a": 1}, "\0", LONG], ids=lambda v: repr(v)[:10])
def test_fields_of_the_wrong_type_are_left_for_the_host_to_judge(value, tmp_path, tar, prepare):
    odd = dict.fromkeys(("main", "exports", "scripts", "peerDependencies", "files"), value)
    manifest = IDENTITY | odd | {"dependencies": [value], "dsh": {"bundle": {"patch": value}}}
    (tmp_path / "a.tgz").write_bytes(tar({"package/package.json": json.dumps(manifest)}))
    (plugin,) = prepare(tmp_path / "a.tgz")
    assert isinstance(plugin, Plugin)
    assert plugin.lacks_bundle or plugin.patch_problems


def test_a_tarball_cut_or_damaged_anywhere_is_refused(tmp_path, tar, prepare):
    whole = tar(MANIFEST | {"package/index.js": str(list(range(9000)))})
    places = [*range(12, len(whole), len(whole) // 12), len(whole) - 6]
    damaged = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in places]
    for content in [b"", b"<html>", *damaged, *(whole[:at] for at in places)]:
        (tmp_path / "a.tgz").write_bytes(content)
        with pytest.raises(InputError, match="not a whole gzipped tarball"):
            prepare(tmp_path / "a.tgz")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"package/index.js": ""}, "holds no package.json"),
        ({"package/package.json": "{"}, r"a\.tgz.package\.json is not valid JSON"),
        (MANIFEST | {"package/../../out": ""}, "leaves its folder"),
        (MANIFEST | {"package\\..\\..\\out": ""}, "leaves its folder"),
        (MANIFEST | {"package/C:/out": ""}, "leaves its folder"),
        (MANIFEST | {"package/a": "", "package/a/b": ""}, "cannot be unpacked"),
        (MANIFEST | {f"package/{LONG}": ""}, "cannot be unpacked"),
    ],
)
def test_a_tarball_with_bad_entries_is_refused(entries, message, tmp_path, tar, prepare):
    (tmp_path / "a.tgz").write_bytes(tar(entries))
    with pytest.raises(InputError, match=message):
        prepare(tmp_path / "a.tgz")


def test_a_link_in_a_tarball_is_not_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    link = tarfile.TarInfo("package/link")
    link.type, link.linkname = tarfile.SYMTYPE, str(outside)
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        for member in (link, tarfile.TarInfo("package/link/file"), tarfile.TarInfo("package/package.json")):
            archive.addfile(member)
    tarball.unpack(tmp_path / "a.tgz", tmp_path / "out", "a.tgz")
    assert not list(outside.iterdir())


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_UNPACKED_BYTES"])
def test_a_tarball_past_a_limit_is_refused(limit, tmp_path, tar, prepare, monkeypatch):
    monkeypatch.setattr(tarball, limit, 1)
    (tmp_path / "a.tgz").write_bytes(tar(MANIFEST | {"package/index.js": ""}))
    with pytest.raises(InputError, match="more than the limit"):
        prepare(tmp_path / "a.tgz")
