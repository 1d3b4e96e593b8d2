import pytest
from tests.registry import serving

from dshrig.tools import toolchain


@pytest.fixture
def registry(tmp_path, monkeypatch):
    # It would otherwise be looked for in this registry.
    toolchain.pnpm("--version", cwd=tmp_path).check_returncode()
    with serving() as server:
        monkeypatch.delenv("NPM_CONFIG_REGISTRY", raising=False)
        monkeypatch.setenv("npm_config_registry", server.url)
        monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
        yield server
