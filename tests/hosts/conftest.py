import base64
import hashlib
import io
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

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


class Registry(ThreadingHTTPServer):
    """npm and PyPI in one, on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        # Starts of the paths that get a server error.
        self.failing = ()

    def add_npm(self, name, version, published="2024-01-01T00:00:00.000Z", tag="latest", **fields):
        manifest = {"name": name, "version": version, **fields}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for file, content in {"package.json": json.dumps(manifest).encode(), "lib/bin.js": b""}.items():
                member = tarfile.TarInfo(f"package/{file}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        path = f"/{name}/-/{version}.tgz"
        self.pages[path] = buffer.getvalue()
        digest = base64.b64encode(hashlib.sha512(buffer.getvalue()).digest()).decode()
        page = json.loads(self.pages.get(f"/{name}", '{"versions": {}, "time": {}}'))
        page |= {"name": name, "dist-tags": page.get("dist-tags", {}) | {tag: version}}
        dist = {"tarball": self.url + path, "integrity": f"sha512-{digest}"}
        page["versions"][version] = manifest | {"dist": dist}
        page["time"][version] = published
        self.pages[f"/{name}"] = json.dumps(page).encode()

    def add_wheel(self, version, script=""):
        stem = f"deepseek_harness_runtime_bin-{version}"
        files = {
            "deepseek_harness_runtime/runtime/runtime-exe": script,
            f"{stem}.dist-info/METADATA": (
                f"Metadata-Version: 2.1\nName: deepseek-harness-runtime-bin\nVersion: {version}\n"
            ),
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{stem}.dist-info/RECORD": "",
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for file, content in files.items():
                member = zipfile.ZipInfo(file)
                member.external_attr = 0o100755 << 16
                archive.writestr(member, content)
        path, index = f"/{stem}-py3-none-any.whl", "/simple/deepseek-harness-runtime-bin/"
        self.pages[path] = buffer.getvalue()
        self.pages[index] = self.pages.get(index, b"") + f'<a href="{path}">wheel</a>'.encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.pages.get(self.path.replace("%2f", "/").replace("%2F", "/"))
        status = 404 if content is None else 200
        self.send_response(500 if self.path.startswith(self.server.failing) else status)
        self.send_header("Content-Type", "text/html" if "/simple/" in self.path else "application/json")
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *args):
        pass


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
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_at(server.url)
        yield server
        server.shutdown()


@pytest.fixture
def go_offline(point_at):
    # Bound and never listening, so the port is ours and refuses every connection.
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        yield lambda: point_at(f"http://user:hunter2@127.0.0.1:{dead.getsockname()[1]}")
