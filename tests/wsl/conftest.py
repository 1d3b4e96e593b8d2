import os
import shlex
import shutil
import sys
from contextlib import closing

import pytest

from dshrig.reference.wsl import plugin
from dshrig.replay.providers import provider_of
from dshrig_fakes.host.schema import value_faults
from dshrig_fakes.wsl.install import install_wsl

DEADLINE = 60
HOSTS = ["shim", pytest.param("npm:0.1.0-rc.8", marks=pytest.mark.real_host)]


class Wsl:
    """The plugin, mounted. Every value that it gives is checked against its output schema."""

    def __init__(self, scope, fake, tools):
        self.scope, self.fake, self.tools = scope, fake, tools

    def begin(self, tool, arguments, **options):
        return self.scope.ctx.tools.execute(tool, arguments, **options)

    def call(self, tool, arguments, **options):
        result = self.begin(tool, arguments, **options).result(DEADLINE)
        assert result.error_code != "INVALID_TOOL_OUTPUT", result.text
        if not result.is_error:
            assert list(value_faults(self.tools[tool].output_schema, result.value)) == []
        return result

    def run(self, command, agent=None, **arguments):
        return self.call("wsl", {"command": command, "description": "a test", **arguments}, agent=agent)

    def program(self, name, body):
        write_program(self.fake.programs / name, body)


class Noting:
    """A context that keeps the tools registered through it."""

    def __init__(self, ctx, tools):
        self._ctx, self._tools = ctx, tools

    def __getattr__(self, name):
        return getattr(self._ctx, name)

    @property
    def tools(self):
        tools = self._ctx.tools
        register = tools.register
        tools.register = lambda tool: register(self._tools.setdefault(tool.name, tool))
        return tools


def write_program(path, body):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
    path.chmod(0o755)


def pytest_generate_tests(metafunc):
    if "wsl_provider" in metafunc.fixturenames:
        hosts = metafunc.config.getoption("dsh_host") or HOSTS + getattr(metafunc.module, "MORE_HOSTS", [])
        metafunc.parametrize("wsl_provider", hosts, indirect=True, scope="session")


@pytest.fixture(scope="session")
def wsl_provider(request):
    with closing(provider_of(request.param)) as provider:
        yield provider


@pytest.fixture
def wsl_scope(wsl_provider):
    with wsl_provider.scope() as scope:
        yield scope


@pytest.fixture
def make_fake(tmp_path):
    if sys.platform == "win32":
        pytest.skip("the fake wsl.exe needs a POSIX system")
    assert shutil.which("bash"), "the fake wsl.exe needs bash"

    def make(**options):
        fake = install_wsl(tmp_path / "机器 O'Neil", **options)
        # wsl-env must never reach this machine's own daemon or driver.
        for name in ("docker", "nvidia-smi"):
            write_program(fake.programs / name, "exit 1")
        return fake

    return make


@pytest.fixture
def mount_in(make_fake, monkeypatch):
    """Capitals are settings without their DSH_WSL_, and the rest describes the fake."""

    def mount(scope, **options):
        fake = make_fake(**{name: value for name, value in options.items() if name.islower()})
        for name in [name for name in os.environ if name.startswith("DSH_WSL_")]:
            monkeypatch.delenv(name)
        for name, value in {"LAUNCHER": str(fake.launcher), **options}.items():
            if name.isupper():
                monkeypatch.setenv(f"DSH_WSL_{name}", value)
        tools = {}

        def noted(ctx, config):
            return plugin.apply(Noting(ctx, tools), config)

        noted.inject = plugin.inject
        scope.ctx.plugin(noted).settled().result(DEADLINE)
        return Wsl(scope, fake, tools)

    return mount


@pytest.fixture
def mount(mount_in, wsl_scope):
    return lambda **options: mount_in(wsl_scope, **options)


@pytest.fixture
def wsl(mount):
    return mount()


@pytest.fixture
def mount_stub(mount_in, wsl_scope):
    """In place of wsl.exe, a stub that runs nothing. `recorded()` is all that it was given."""

    def mount_with_stub(scope=wsl_scope, **options):
        wsl = mount_in(scope, **options)
        log = wsl.fake.log
        write_program(wsl.fake.launcher, f'echo "$*" >>{shlex.quote(str(log))}; printf "Ubuntu\\n/mnt/c/\\n"')
        wsl.recorded = lambda: log.read_text(encoding="utf-8")
        return wsl

    return mount_with_stub
