"""The plugin's own logic, on the stand-in with a client that starts nothing."""

from types import SimpleNamespace

import pytest

from dshrig.reference.wolfram import plugin
from dshrig_fakes.host.context import StandInContext
from dshrig_fakes.host.provider import StandInProvider


@pytest.fixture
def scope():
    with StandInProvider().scope() as scope:
        yield scope


@pytest.fixture
def client(monkeypatch):
    client = SimpleNamespace(exports={"apply": "function"}, inject=["tools"], configs=[])
    client.apply = lambda _, config: client.configs.append(config)
    monkeypatch.setattr(StandInContext, "import_plugin", lambda *_: client)
    return client


def test_a_host_without_the_client_fails_the_load(scope, make_kernel):
    with pytest.raises(Exception, match="needs @deepseek-ai/dsh-mcp-client"):
        scope.ctx.plugin(plugin, make_kernel().settings).settled().result(30)


@pytest.mark.parametrize("change", [{"exports": {"default": "function"}}, {"inject": ["toolbox"]}])
def test_a_changed_client_fails_the_load(scope, client, make_kernel, change):
    vars(client).update(change)
    with pytest.raises(Exception, match="no longer exports"):
        scope.ctx.plugin(plugin, make_kernel().settings).settled().result(30)
    assert client.configs == []


def test_a_missing_kernel_fails_the_load(scope, client):
    with pytest.raises(Exception, match="not an executable file"):
        scope.ctx.plugin(plugin, {"command": "missing"}).settled().result(30)
    assert client.configs == []


def test_the_policy_follows_the_server_name(scope, client, make_kernel):
    config = make_kernel().settings | {"serverName": "maths", "deny": ["TestReport"]}
    scope.ctx.plugin(plugin, config).settled().result(30)
    assert [config["serverName"] for config in client.configs] == ["maths"]
    assert "Wolfram policy" in scope.ctx.tools.execute("mcp__maths__TestReport", {}).result(30).text


def test_a_failed_sweep_is_a_warning(scope, client, make_kernel):
    kernel = make_kernel()
    kernel.state_dir.touch()
    scope.ctx.plugin(plugin, kernel.settings).settled().result(30)
    assert (len(client.configs), "Could not reclaim" in scope.logs()[0]) == (1, True)
