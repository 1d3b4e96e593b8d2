import ast
import json
import os
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
from packaging.utils import canonicalize_name
from wheel.wheelfile import WheelFile

from dshrig.base.errors import InputError
from dshrig.base.progress import silent
from dshrig.portability.port import licences
from dshrig.portability.port.adapter_copy import LIBRARIES, adapter_files
from dshrig.portability.port.bundled import platform_tag
from dshrig.portability.port.package import deliver
from dshrig.portability.port.signing import read_signer
from dshrig.portability.port.wheel_file import python_version, write_wheel
from dshrig.reference.adapter.served_plugin import ServedPlugin, ServeSettings

SERVED = ServedPlugin(name="notes", version="1.2.3", host="0.1.0", patches=(), settings=ServeSettings())


def package(name, place="", **fields):
    manifest = {"name": name, "version": "1.0.0", "license": "MIT", **fields}
    return {f"{place}node_modules/{name}/package.json": json.dumps(manifest).encode()}


def wheel_in(folder, files=None, about=None):
    folder.mkdir()
    return write_wheel(folder, "notes-mcp", SERVED, files or package("notes"), {"run"}, about or {})


def test_the_copy_imports_only_itself_and_what_the_wheel_requires():
    files = {name: code for name, code in adapter_files("private").items() if name.endswith(".py")}
    imported = set()
    for node in (node for code in files.values() for node in ast.walk(ast.parse(code))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module)
    own = {
        name.removeprefix("private.").replace(".", "/") for name in imported if name.startswith("private.")
    }
    assert [path for path in own if not {f"{path}.py", f"{path}/__init__.py"} & files.keys()] == []
    foreign = {name.partition(".")[0] for name in imported} - {"private", *sys.stdlib_module_names}
    providers = metadata.packages_distributions()
    assert {canonicalize_name(providers.get(name, [name])[0]) for name in foreign} == set(LIBRARIES)


def test_the_bytes_depend_on_neither_the_time_nor_the_order(tmp_path, monkeypatch):
    files = package("notes") | {"run": b"#!/bin/sh"}
    first = wheel_in(tmp_path / "a", files)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert wheel_in(tmp_path / "b", dict(reversed(files.items()))).read_bytes() == first.read_bytes()
    with WheelFile(first) as wheel:
        assert wheel.testzip() is None
        programs = [entry.filename for entry in wheel.infolist() if entry.external_attr >> 16 & 0o100]
        assert programs == ["notes_mcp/kit/run"]
        assert b"MIT License" in wheel.read("notes_mcp-1.2.3.dist-info/licenses/dshrig.txt")


@pytest.mark.parametrize(
    ("files", "is_native"),
    [
        ({"a.node": b"\x7fELF\x02"}, True),
        ({"bin/a": b"\xcf\xfa\xed\xfe"}, True),
        ({"a.dll": b"MZ".ljust(60) + b"\x40\0\0\0PE\0\0"}, True),
        (package("a-arm64", cpu=["arm64"]), True),
        ({"a.wasm": b"\0asm", "codes.txt": b"MZ Mozambique", "A.class": b"\xca\xfe\xba\xbe\0\0\0A"}, False),
    ],
)
def test_native_code_ties_the_wheel_to_the_platform(files, is_native):
    assert (platform_tag(files) != "any") == is_native


@pytest.mark.parametrize(
    ("npm", "python"),
    [("1.2.3-rc.1", "1.2.3rc1"), ("1.2.3-2", "1.2.3.dev0+2"), ("1.2.3-next.4+a-b", "1.2.3.dev0+next.4.a.b")],
)
def test_a_prerelease_stays_one(npm, python):
    assert python_version(npm) == python


def test_licences_come_from_the_folder_or_else_for_the_hosts_packages_from_npm(monkeypatch):
    monkeypatch.setattr(licences, "_published", lambda release, _: f"Published by {release.name}")
    own = "node_modules/notes/"
    files = package("notes") | package("pad", own) | package("@deepseek-ai/dsh-llm") | package("zod")
    files |= {f"{own}node_modules/pad/Licence.md": b"Pad's terms", f"{own}license.js": b"code"}
    found = licences.gather_licences(files, own, "host", silent)
    assert [part.strip() for part in found.text.decode().split("== ")[1:]] == [
        "@deepseek-ai/dsh-llm 1.0.0 (MIT)\n\nPublished by @deepseek-ai/dsh-tools",
        "notes 1.0.0 (MIT)\n\nThe package has no licence text.",
        "pad 1.0.0 (MIT)\n\nPad's terms",
        "zod 1.0.0 (MIT)\n\nPublished by zod",
    ]
    assert found.lacking == ("notes 1.0.0 (MIT)",)


def minisign(*arguments):
    return subprocess.run(["minisign", *arguments], capture_output=True, text=True)


@pytest.fixture
def keys(tmp_path):
    if not shutil.which("minisign"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("minisign is not installed.")
    for name in ("ours", "other"):
        minisign(
            "-G", "-W", "-s", tmp_path / f"{name}.key", "-p", tmp_path / f"{name}.pub"
        ).check_returncode()
    return tmp_path


def test_minisign_accepts_the_signed_wheel_and_not_a_tampered_one(keys):
    saved_on_windows = keys / "saved.pub"
    saved_on_windows.write_text((keys / "ours.pub").read_text(), "utf-8-sig", newline="\r\n")
    signer = read_signer(keys / "ours.key", "acme", saved_on_windows)
    wheel, _ = deliver(wheel_in(keys / "a", about=signer.about()), keys / "out", signer)
    verified = minisign("-V", "-p", keys / "ours.pub", "-m", wheel)
    assert (verified.returncode, "publisher:acme" in verified.stdout) == (0, True)
    with WheelFile(wheel) as archive:
        claim = json.loads(archive.read("notes_mcp-1.2.3.dist-info/publisher.json"))
    assert claim["publicKey"] == (keys / "ours.pub").read_text().split()[-1]
    tampered = wheel_in(keys / "b", package("notes", main="other.js"), signer.about())
    shutil.copy(tampered, wheel)
    assert minisign("-V", "-p", keys / "ours.pub", "-m", wheel).returncode == 1
    assert deliver(tampered, keys / "out", None) == list((keys / "out").iterdir())


def test_keys_that_do_not_fit_leave_no_package(keys):
    wheel = wheel_in(keys / "a")
    with pytest.raises(InputError, match="public half"):
        deliver(wheel, keys / "out", read_signer(keys / "ours.key", "acme", keys / "other.pub"))
    with pytest.raises(InputError, match="could not sign"):
        deliver(wheel, keys / "out", read_signer(keys / "ours.pub", None, None))
    with pytest.raises(InputError, match="no minisign public key"):
        read_signer(keys / "ours.key", "acme", keys / "ours.key")
    with pytest.raises(InputError, match="together"):
        read_signer(None, "acme", keys / "ours.pub")
    assert not (keys / "out").exists()
