import json
import os
import shlex
import shutil
import socket
import subprocess
import sys

import pytest
from tests.registry import serving

from dshrig.storage.cache import cache_dir
from dshrig.tools import toolchain

DSH = "@deepseek-ai/dsh"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "the cache 缓存"
    monkeypatch.setenv("DSHRIG_CACHE", str(folder))
    return folder


@pytest.fixture(scope="module")
def real_pnpm():
    assert toolchain.pnpm("--version", cwd=toolchain.node().parent).stdout.strip() == toolchain.PNPM_VERSION
    return cache_dir() / f"tools/pnpm-{toolchain.PNPM_VERSION}"


@pytest.fixture
def pnpm(real_pnpm, cache):
    shutil.copytree(real_pnpm, cache / "tools" / real_pnpm.name, symlinks=True)


@pytest.fixture
def dshrig(tmp_path):
    def run(*words, module="dshrig"):
        command = [sys.executable, "-m", module, *map(str, words)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        return result.returncode, " ".join(f"{result.stdout} {result.stderr}".split())

    return run


def write_package(folder, name, version="1.0.0", files=(), **fields):
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"name": name, "version": version, **fields}
    (folder / "package.json").write_text(json.dumps(manifest), encoding="utf-8")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    return folder


@pytest.fixture
def package():
    return write_package


@pytest.fixture
def runtime_script(tmp_path):
    """The text of a stand-in for a wheel's executable: Node, with a `process.pkg` that points at a tree."""
    if sys.platform == "win32":
        pytest.skip("the stand-in executable is a shell script")

    def make(version, *, profiles=True, **fields):
        snapshot = tmp_path / f"snapshot-{version}"
        name = DSH if profiles else f"{DSH}-agent"
        write_package(snapshot, "closure", dependencies={name: "*"})
        main = write_package(snapshot / "node_modules" / name, name, version, ["lib/bin.js"], **fields)
        (main / "helper").write_text("#!/bin/sh\n", encoding="utf-8")
        code = f"process.pkg = {json.dumps({'entrypoint': str(main / 'lib/bin.js')})}"
        return f"#!/bin/sh\nexec {shlex.join([str(toolchain.node()), '-e', code])}\n"

    return make


@pytest.fixture
def point_at(tmp_path, monkeypatch):
    """Make one URL the only registry of npm, pnpm and pip."""

    def point(url):
        for name in list(os.environ):
            if name.lower().startswith(("pip_", "npm_config_")) or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setenv("PIP_INDEX_URL", f"{url}/simple")
        monkeypatch.setenv("npm_config_registry", url)
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))

    return point


@pytest.fixture
def registry(cache, point_at):
    with serving() as server:
        point_at(server.url)
        yield server


@pytest.fixture
def go_offline(point_at):
    # Bound and never listening, so the port is ours and refuses every connection.
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        yield lambda: point_at(f"http://user:hunter2@127.0.0.1:{dead.getsockname()[1]}")
