"""npm and PyPI in one, on loopback."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

MODULE = "export function apply() {}"
_PUBLISHED = "2024-01-01T00:00:00.000Z"


def tar_bytes(entries, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, text in entries.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@contextmanager
def serving():
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        self.authorization = None
        # Starts of the paths that get a server error.
        self.failing = ()

    def publish(self, name, version="1.0.0", files=None, published=_PUBLISHED, tag="latest", **fields):
        manifest = {"name": name, "version": version, **fields}
        files = (files or {"index.js": MODULE}) | {"package.json": json.dumps(manifest)}
        path = f"/{name}/-/{name}-{version}.tgz"
        self.pages[path] = tar_bytes({f"package/{file}": text for file, text in files.items()})
        digest = base64.b64encode(hashlib.sha512(self.pages[path]).digest()).decode()
        dist = {"tarball": self.url + path, "integrity": f"sha512-{digest}"}
        page = json.loads(self.pages.get(f"/{name}", '{"versions": {}, "time": {}, "dist-tags": {}}'))
        page["versions"][version] = manifest | {"dist": dist}
        page["time"][version] = published
        page["dist-tags"][tag] = version
        self.pages[f"/{name}"] = json.dumps(page | {"name": name}).encode()

    def add_npm(self, name, version, published=_PUBLISHED, **fields):
        """A package with the entry of a host."""
        self.publish(name, version, {"lib/bin.js": ""}, published, **fields)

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
        if self.server.authorization not in (None, self.headers["Authorization"]):
            self.send_error(401)
            return
        content = self.server.pages.get(unquote(self.path))
        status = 404 if content is None else 200
        self.send_response(500 if self.path.startswith(self.server.failing) else status)
        self.send_header("Content-Type", "text/html" if "/simple/" in self.path else "application/json")
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *args):
        pass
