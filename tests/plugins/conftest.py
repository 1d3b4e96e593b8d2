import base64
import hashlib
import io
import json
import os
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from dshrig.base.progress import silent
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate_all
from dshrig.tools import toolchain

MODULE = "export function apply() {}"


def write_package(folder, name, contents=(), **fields):
    files = {"package.json": json.dumps({"name": name, "version": "1.0.0", **fields}), "index.js": MODULE}
    for file, text in (files | dict(contents)).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, "utf-8")
    return folder


def tar_bytes(entries, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, text in entries.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def package():
    return write_package


@pytest.fixture
def tar():
    return tar_bytes


@pytest.fixture
def prepare(tmp_path_factory):
    def run(*arguments, allow_scripts=(), build=False):
        sources = locate_all(map(str, arguments))
        return install(sources, tmp_path_factory.mktemp("work 工作"), allow_scripts, silent, build=build)

    return run


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Commits all in a folder. `tmp_path/hub` stands in for GitHub."""
    settings = tmp_path / "gitconfig"
    user = "[user]\nname = t\nemail = t@example.invalid\n"
    settings.write_text(f'{user}[url "{tmp_path.as_uri()}/hub/"]\ninsteadOf = https://github.com/', "utf-8")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))

    def run(folder, tag=None):
        for line in ("init", "add .", "commit -m t", *[f"tag -m t {tag}"] * bool(tag), "rev-parse HEAD"):
            done = subprocess.run(["git", *line.split()], cwd=folder, check=True, capture_output=True)
        return done.stdout.decode().strip()

    return run


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.authorization = None

    def publish(self, name, version="1.0.0", **fields):
        manifest = {"name": name, "version": version, **fields}
        path = f"/{name}/-/{name}-{version}.tgz"
        self.pages[path] = tar_bytes(
            {"package/package.json": json.dumps(manifest), "package/index.js": MODULE}
        )
        digest = base64.b64encode(hashlib.sha512(self.pages[path]).digest()).decode()
        page = json.loads(self.pages.get(f"/{name}", '{"versions": {}, "time": {}}'))
        page["versions"][version] = manifest | {
            "dist": {"tarball": self.url + path, "integrity": f"sha512-{digest}"}
        }
        page["time"][version] = "2024-01-01T00:00:00.000Z"
        self.pages[f"/{name}"] = json.dumps(page | {"name": name, "dist-tags": {"latest": version}}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.authorization not in (None, self.headers["Authorization"]):
            return self.send_error(401)
        content = self.server.pages.get(unquote(self.path))
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        return self.wfile.write(content or b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def private_registry():
    with Registry() as server:
        server.authorization = "Bearer canary"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def cache_with_pnpm(tmp_path_factory):
    """Keeps these packages out of the user's own pnpm store."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DSHRIG_CACHE", str(folder))
        toolchain.pnpm("--version", cwd=folder).check_returncode()
    return folder


@pytest.fixture
def registry(cache_with_pnpm, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.lower().startswith(("npm_config_", "pnpm_config_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DSHRIG_CACHE", str(cache_with_pnpm))
        monkeypatch.setenv("npm_config_registry", server.url)
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
        yield server
        server.shutdown()
