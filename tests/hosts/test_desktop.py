"""The Desktop app, laid out as upstream's electron-builder settings and its `dsh` launcher have it."""

import json
import os
import struct
import subprocess
import sys

import pytest

from dshrig.base.errors import InputError
from dshrig.hosts.obtain import obtain
from dshrig.tools import toolchain

DSH = "@deepseek-ai/dsh"
MAC, WINDOWS = "DeepSeek Harness.app/Contents/Resources", "Programs/DeepSeek Harness/resources"


def manifest(name, version="0.3.0", **fields):
    return json.dumps({"name": name, "version": version, **fields}).encode()


def write_archive(resources, files):
    index, contents, offset = {"files": {}}, [], 0
    for name, content in files.items():
        entry = index
        for part in name.split("/"):
            entry = entry.setdefault("files", {}).setdefault(part, {})
        if name.endswith(".node"):
            entry |= {"size": len(content), "unpacked": True}
            beside = resources / "app.asar.unpacked" / name
            beside.parent.mkdir(parents=True, exist_ok=True)
            beside.write_bytes(content)
        else:
            entry |= {"size": len(content), "offset": str(offset), "executable": content.startswith(b"#!")}
            contents.append(content)
            offset += len(content)
    text = json.dumps(index).encode()
    padded = text + b"\0" * (-len(text) % 4)
    sizes = struct.pack("<4I", 4, len(padded) + 8, len(padded) + 4, len(text))
    resources.mkdir(parents=True, exist_ok=True)
    (resources / "app.asar").write_bytes(b"".join([sizes, padded, *contents]))


@pytest.fixture(scope="module")
def here():
    script = "JSON.stringify({ platform: process.platform, arch: process.arch })"
    return json.loads(subprocess.check_output([toolchain.node(), "-p", script]))


@pytest.fixture
def desktop(here):
    def make(resources, version="0.3.0", tree=None, **runtime):
        tree = tree or {
            f"{DSH}/package.json": manifest(DSH, version, dependencies={"native": "*"}),
            f"{DSH}/lib/bin.js": b"#!/usr/bin/env node\n",
            "native/package.json": manifest("native"),
            "native/addon.node": b"machine code",
        }
        described = {"schemaVersion": 1, "release": {"version": version}, **here, **runtime}
        files = {
            "package.json": manifest(f"{DSH}-desktop", version),
            "dsh/desktop-runtime.json": json.dumps(described).encode(),
        }
        write_archive(resources, files | {f"dsh/node_modules/{name}": text for name, text in tree.items()})
        return resources

    return make


@pytest.mark.parametrize(("resources", "up"), [(MAC, 0), (MAC, 1), (MAC, 2), (WINDOWS, 0), (WINDOWS, 1)])
def test_the_app_is_a_host_from_any_of_its_folders(tmp_path, cache, desktop, resources, up):
    folder = desktop(tmp_path / resources)
    host = obtain(str([folder, *folder.parents][up]))
    assert (host.version, host.source) == ("0.3.0", "installation")
    assert host.entry.read_bytes() == b"#!/usr/bin/env node\n"
    assert os.access(host.entry, os.X_OK)
    assert (host.packages["native"].directory / "addon.node").read_bytes() == b"machine code"


def test_an_update_of_the_app_is_a_new_host(tmp_path, cache, desktop):
    old = obtain(str(desktop(tmp_path / MAC)))
    new = obtain(str(desktop(tmp_path / MAC, "0.3.10")))
    assert (old.version, new.version) == ("0.3.0", "0.3.10")
    assert old.fingerprint != new.fingerprint


@pytest.mark.parametrize("runtime", [{"platform": "aix"}, {"arch": "s390x"}])
def test_an_app_for_another_machine_names_its_release(tmp_path, cache, desktop, runtime):
    with pytest.raises(InputError, match=r"is built for .* name 0\.3\.0 as the host"):
        obtain(str(desktop(tmp_path / WINDOWS, **runtime)))


@pytest.mark.parametrize(
    ("packed", "loose"),
    [
        ({"package.json": manifest(f"{DSH}-desktop")}, None),
        (
            {"package.json": manifest("fork", "9.0.0"), f"node_modules/{DSH}/package.json": manifest(DSH)},
            None,
        ),
        ({"package.json": manifest("fork", "9.0.0")}, "app.asar.unpacked"),
        (None, "app"),
    ],
)
def test_an_early_or_another_makers_app_names_its_release(tmp_path, cache, package, packed, loose):
    if packed:
        write_archive(tmp_path / MAC, packed)
    if loose:
        package(tmp_path / MAC / loose / "node_modules" / DSH, DSH, "0.3.0")
    with pytest.raises(InputError, match=r"name 0\.3\.0 as the host"):
        obtain(str(tmp_path / "DeepSeek Harness.app"))


def test_an_unrelated_electron_app_holds_no_dsh(tmp_path, cache):
    write_archive(tmp_path / "editor/resources", {"package.json": manifest("editor")})
    with pytest.raises(InputError, match="holds no DSH"):
        obtain(str(tmp_path / "editor"))


@pytest.mark.parametrize(("kept", "message"), [(3, "no index"), (40, "cannot be read"), (-3, "ends before")])
def test_a_truncated_archive_is_refused(tmp_path, cache, desktop, kept, message):
    archive = desktop(tmp_path / MAC) / "app.asar"
    archive.write_bytes(archive.read_bytes()[:kept])
    with pytest.raises(InputError, match=message):
        obtain(str(archive.parent))


@pytest.mark.parametrize("name", ["../x", "..\\x", "C:x"])
def test_an_archive_names_only_files_inside_itself(tmp_path, cache, desktop, name):
    with pytest.raises(InputError, match="is no file name"):
        obtain(str(desktop(tmp_path / MAC, tree={name: b""})))


def test_an_app_that_has_lost_dsh_itself_names_its_release(tmp_path, cache, desktop):
    with pytest.raises(InputError, match=r"is damaged.* name 0\.3\.0 as the host"):
        obtain(str(desktop(tmp_path / MAC, tree={"other/package.json": manifest("other")})))


@pytest.mark.skipif(sys.platform == "darwin", reason="the usual place is /Applications")
def test_installed_is_the_app_only_where_there_is_no_other_dsh(tmp_path, cache, desktop, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    desktop(tmp_path / WINDOWS)
    commands = desktop(tmp_path / MAC, "0.4.0") / "runtime/cli/bin"
    monkeypatch.setenv("PATH", str(commands))
    assert obtain("installed").version == "0.3.0"

    commands.mkdir(parents=True)
    launcher = commands / ("dsh.cmd" if sys.platform == "win32" else "dsh")
    launcher.write_text(f'exec electron "$resources/app.asar/dsh/node_modules/{DSH}-desktop-host/lib/cli.js"')
    launcher.chmod(0o755)
    assert obtain("installed").version == "0.4.0"
