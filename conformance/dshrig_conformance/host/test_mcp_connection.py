"""How the MCP client is loaded, starts a server and keeps it."""

from pathlib import Path

import pytest

from dshrig.seams.basics import SeamError
from dshrig.seams.provider import Provider, Scope
from dshrig_conformance.host.mcp_rig import DEADLINE, PACKAGE, SOURCES, Mounted, listed
from dshrig_conformance.host.subprocess_stage import eventually
from dshrig_conformance.requirement import Observed, requirement


@requirement("mcp.namespace-plugin", source=f"{SOURCES}/index.ts")
def test_namespace_plugin(dsh_host: Scope, observed: Observed) -> None:
    """The package is itself the plugin: it exports `apply`, and has no default export."""
    exports = dsh_host.ctx.import_plugin(PACKAGE).exports
    observed(exports=exports)
    assert (exports.get("apply"), exports.get("default")) == ("function", None)


@requirement("mcp.inject", source=f"{SOURCES}/index.ts")
def test_inject(dsh_host: Scope) -> None:
    """The client injects `tools` and nothing else."""
    assert dsh_host.ctx.import_plugin(PACKAGE).inject == ["tools"]


@requirement("mcp.handshake", source=f"{SOURCES}/connection.ts")
def test_handshake(dsh_host: Scope, observed: Observed, tmp_path: Path) -> None:
    """Loading sends `initialize`, `notifications/initialized` and `tools/list`, in that order."""
    messages = Mounted(dsh_host, tmp_path).received()
    observed(messages=messages)
    assert [one["method"] for one in messages] == ["initialize", "notifications/initialized", "tools/list"]


@requirement("mcp.started-once", source=f"{SOURCES}/connection.ts")
def test_started_once(dsh_host: Scope, observed: Observed, tmp_path: Path) -> None:
    """Loading starts the server once."""
    asked: dict[int, list[str]] = {}
    for event in Mounted(dsh_host, tmp_path).events():
        methods = asked.setdefault(event["process"], [])
        if event["event"] == "message":
            methods.append(event["message"]["method"])
    first_requests = [methods[0] if methods else None for methods in asked.values()]
    observed(starts=len(asked), first_requests=first_requests)
    assert first_requests == first_requests[-1:]


@requirement("mcp.stray-output", source=f"{SOURCES}/transport.ts")
def test_stray_output(dsh_host: Scope, tmp_path: Path) -> None:
    """A line on the server's stdout that is not JSON is passed over."""
    assert Mounted(dsh_host, tmp_path, banner="Starting up").call().text == "ran echo"


@requirement("mcp.environment", source=f"{SOURCES}/transport.ts")
def test_environment(dsh_provider: Provider, observed: Observed, tmp_path: Path) -> None:
    """The server gets the host's environment without `DSH_*` and secrets, and then the configured `env`."""
    secrets = ("DSH_RIG", "RIG_API_KEY", "RIG_PASSWORD", "RIG_SECRET", "RIG_TOKEN", "RIG_GIVEN_TOKEN")
    names = (*secrets, "RIG_PLAIN")
    with dsh_provider.bare_scope(dict.fromkeys(names, "host")) as scope:
        start = Mounted(scope, tmp_path, {"env": {"RIG_GIVEN_TOKEN": "config"}}).session()[0]
    seen = {name: value for name, value in start["environment"].items() if name in names}
    observed(environment=seen)
    assert seen == {"RIG_PLAIN": "host", "RIG_GIVEN_TOKEN": "config"}


@requirement("mcp.working-folder", source=f"{SOURCES}/transport.ts")
def test_working_folder(dsh_host: Scope, tmp_path: Path) -> None:
    """The server runs in the configured `cwd`."""
    start = Mounted(dsh_host, tmp_path, {"cwd": str(tmp_path)}).session()[0]
    assert Path(start["cwd"]).resolve() == tmp_path.resolve()


@requirement("mcp.dead-server-loads", source=f"{SOURCES}/index.ts")
def test_dead_server_loads(dsh_host: Scope, tmp_path: Path) -> None:
    """By default a server that ends at once leaves the client loaded, with no tools."""
    client = Mounted(dsh_host, tmp_path, {"args": ["-I", "-S", "-c", ""], "reconnect": {"enabled": False}})
    assert (client.fiber.state, client.schemas()) == ("active", {})


@requirement("mcp.fail-on-startup-error", source=f"{SOURCES}/index.ts")
def test_fail_on_startup_error(dsh_host: Scope, tmp_path: Path) -> None:
    """With `failOnStartupError`, a server that ends at once fails the load."""
    with pytest.raises(SeamError, match="initial connection"):
        Mounted(dsh_host, tmp_path, {"args": ["-I", "-S", "-c", ""], "failOnStartupError": True})


@requirement("mcp.unique-server-name", source=f"{SOURCES}/index.ts")
def test_unique_server_name(dsh_host: Scope, tmp_path: Path) -> None:
    """A second client with a `serverName` that is in use fails to load, and the first keeps working."""
    first = Mounted(dsh_host, tmp_path / "first")
    with pytest.raises(SeamError, match="already in use"):
        Mounted(dsh_host, tmp_path / "second")
    assert first.call().text == "ran echo"


@requirement("mcp.reconnect", source=f"{SOURCES}/connection.ts")
def test_reconnect(dsh_host: Scope, tmp_path: Path) -> None:
    """A server that dies fails the call in flight and is started again, after which its tools work."""
    config = {"reconnect": {"initialDelayMs": 1}}
    client = Mounted(dsh_host, tmp_path, config, pages=[listed("echo", "die")], fatal="die")
    assert client.call("die").is_error
    eventually(lambda: not client.call().is_error, "a call succeeds")


@requirement("mcp.dispose-removes-tools", source=f"{SOURCES}/connection.ts")
def test_dispose_removes_tools(dsh_host: Scope, tmp_path: Path) -> None:
    """Disposing the client removes its tools."""
    client = Mounted(dsh_host, tmp_path)
    assert len(client.schemas()) == 1
    client.fiber.dispose().result(DEADLINE)
    assert client.schemas() == {}
