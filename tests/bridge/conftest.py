import pytest

from dshrig.bridge.provider import RealProvider
from dshrig.hosts.obtain import obtain


@pytest.fixture(scope="package")
def small_host():
    """Runs no profiles, and so boots in half a second."""
    return obtain("pypi:0.1.1rc1")


@pytest.fixture(scope="package")
def warm_provider(small_host):
    provider = RealProvider(small_host)
    yield provider
    provider.close()


@pytest.fixture
def scope(warm_provider):
    with warm_provider.scope() as scope:
        yield scope


@pytest.fixture
def write_plugin(tmp_path):
    def write(files, manifest='{"type": "module"}'):
        folder = tmp_path / "my plugin #1"
        for name, text in {"package.json": manifest, **files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        return folder

    return write


@pytest.fixture
def javascript(scope, write_plugin):
    """The value of an expression, as a service of the host."""

    def evaluate(expression):
        source = f"export function apply(ctx) {{ ctx.provide('sample', {expression}) }}"
        scope.load(write_plugin({"index.js": source})).settled().result(10)
        return scope.ctx.get("sample")

    return evaluate
