"""What plugins lean on in the web profile. The calls are made by the JavaScript plugin in web_plugin/."""

import json
from concurrent.futures import Future
from pathlib import Path

import pytest

from dshrig.seams.basics import Json, SeamMissing
from dshrig.seams.provider import Scope
from dshrig_conformance.requirement import Observed, requirement

PLUGIN = Path(__file__).with_name("web_plugin")
WEB_SERVER = "packages/host/webserver/src/index.ts"
DEADLINE = 20


def _run(scope: Scope, case: str, *inject: str) -> Json:
    reported: Future[str] = Future()
    scope.ctx.on("dshrig/web-outcome", reported.set_result)
    scope.load(PLUGIN, {"case": case, "inject": list(inject)}).settled().result(DEADLINE)
    outcome = json.loads(reported.result(DEADLINE))
    if "missing" in outcome:
        raise SeamMissing(f"DSH {scope.name} runs no {' or '.join(outcome['missing'])} service.")
    if "thrown" in outcome:
        pytest.fail(f"The host threw: {outcome['thrown']}")
    return outcome.get("value")


@requirement("web.route", source=WEB_SERVER)
def test_route(dsh_host: Scope) -> None:
    """`webServer.register` serves a route, whatever the query."""
    assert _run(dsh_host, "route", "webServer") == "served"


@requirement("web.route-precedence", source=WEB_SERVER)
def test_route_precedence(dsh_host: Scope) -> None:
    """An exact route wins over a prefix, and a longer prefix over a shorter one."""
    assert _run(dsh_host, "precedence", "webServer") == ["short", "long", "exact"]


@requirement("web.route-duplicate", source=WEB_SERVER)
def test_route_duplicate(dsh_host: Scope, observed: Observed) -> None:
    """A second route of the same kind and path is refused, and the first keeps serving."""
    outcome = _run(dsh_host, "duplicateRoute", "webServer")
    observed(refused=outcome["refused"])
    assert (outcome["refused"] is not None, outcome["body"]) == (True, "first")


@requirement("web.route-dispose", source=WEB_SERVER)
def test_route_dispose(dsh_host: Scope) -> None:
    """The function that `webServer.register` returns frees the path."""
    assert _run(dsh_host, "removedRoute", "webServer") == "second"


@requirement("web.index-tap", source=WEB_SERVER)
def test_index_tap(dsh_host: Scope) -> None:
    """`webServer.tapIndex` lets a plugin rewrite the page."""
    assert _run(dsh_host, "indexTap", "webServer") is True


@requirement("web.rpc-handle", source="packages/client/connection/src/rpc-host.ts")
def test_rpc_handle(dsh_host: Scope) -> None:
    """A plugin that injects only `connection` can call `connection.rpc.handle`, and gets a disposer."""
    assert _run(dsh_host, "rpcHandle", "connection") == "function"


@requirement("web.settings-register", source="packages/settings/settings/src/index.ts")
def test_settings_register(dsh_host: Scope, observed: Observed) -> None:
    """`settings.register` gives a namespace its base over the schema's defaults, and refuses a second use."""
    outcome = _run(dsh_host, "settings", "settings")
    observed(**outcome)
    assert outcome["value"] == {"greeting": "hello", "times": 2}
    assert outcome["refused"] is not None
