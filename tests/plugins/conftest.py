import json
import os
import subprocess

import pytest
from tests.registry import MODULE, serving, tar_bytes

from dshrig.base.progress import silent
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate_all
from dshrig.tools import toolchain


def write_package(folder, name, contents=(), **fields):
    files = {"package.json": json.dumps({"name": name, "version": "1.0.0", **fields}), "index.js": MODULE}
    for file, text in (files | dict(contents)).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, "utf-8")
    return folder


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


@pytest.fixture
def private_registry():
    with serving() as server:
        server.authorization = "Bearer canary"
        yield server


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
    with serving() as server:
        monkeypatch.setenv("DSHRIG_CACHE", str(cache_with_pnpm))
        monkeypatch.setenv("npm_config_registry", server.url)
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
        yield server
