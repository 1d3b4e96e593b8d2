import base64
import hashlib
import json
import runpy
import threading
from pathlib import Path

import pytest

from dshrig.tools import toolchain

_HELPERS = runpy.run_path(str(Path(__file__).parents[1] / "plugins/conftest.py"))


class Registry(_HELPERS["Registry"]):
    def publish(self, name, version, files=None, **fields):
        super().publish(name, version, **fields)
        if files:
            page = json.loads(self.pages[f"/{name}"])
            manifest = json.dumps({"name": name, "version": version, **fields})
            entries = {f"package/{file}": text for file, text in (files | {"package.json": manifest}).items()}
            self.pages[f"/{name}/-/{name}-{version}.tgz"] = tarball = _HELPERS["tar_bytes"](entries)
            digest = base64.b64encode(hashlib.sha512(tarball).digest()).decode()
            page["versions"][version]["dist"]["integrity"] = f"sha512-{digest}"
            self.pages[f"/{name}"] = json.dumps(page).encode()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    # It would otherwise be looked for in this registry.
    toolchain.pnpm("--version", cwd=tmp_path).check_returncode()
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("NPM_CONFIG_REGISTRY", raising=False)
        monkeypatch.setenv("npm_config_registry", server.url)
        monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
        yield server
        server.shutdown()
