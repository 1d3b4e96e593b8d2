"""Servers that plugins listen on themselves, on real hosts. Only the target asks for a login."""

import pytest

from dshrig.config.read import read_config

pytestmark = pytest.mark.real_host

START = """\
import http from 'node:http'
import net from 'node:net'
export const inject = ['webServer', 'agentPresets', 'connection']
export function apply(ctx) {
  const isNew = Boolean(ctx.agentPresets.register)
  const open = (server) => (ctx.effect(() => () => new Promise((end) => server.close(end))), server.listen(0))
  const serve = (handler) => open(http.createServer(handler))
  const forward = (request, response, headers = request.headers) => http.get(
    { port: ctx.webServer.port, path: request.url, agent: false,
      headers: { ...headers, host: `127.0.0.1:${ctx.webServer.port}` } },
    (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)))
  const show = (path, text) => ctx.webServer.register(
    { kind: 'exact', path, handler: (_, response) => response.end(text()) })
  const addressOf = (server) => `http://127.0.0.1:${server.address().port}`
"""
HEALTHY = {
    "any-port": "serve((_, response) => response.end('ok'))",
    "not-http": """
        open(net.createServer({ allowHalfOpen: true }, (peer) => {
          peer.write('220 ready\\r\\n')
          peer.on('data', (line) => JSON.parse(line))
        }))""",
    "only-sockets": """
        serve().on('upgrade', (_, peer) =>
          peer.end('HTTP/1.1 101 OK\\r\\nConnection: Upgrade\\r\\nUpgrade: websocket\\r\\n\\r\\n'))""",
    "two-at-one-line": """
        for (const path of ['/one', '/two']) {
          serve(({ url }, response) => response.writeHead(url === path ? 200 : 404).end('mine'))
        }""",
    "partial-proxy": """
        serve((request, response) =>
          request.url === '/unknown/to/hosts' ? forward(request, response) : response.end('ok'))""",
    "gives-login": """
        const proxy = serve(forward)
        show('/signed', () => ctx.connection.authenticatedUrl?.(addressOf(proxy)) ?? addressOf(proxy))""",
}
FAULTY = {
    "fails-at-root": "serve((_, response) => response.writeHead(isNew ? 500 : 200).end('mine'))",
    "refuses-a-path": """
        serve(({ url }, response) => response.writeHead(url === '/feed' && !isNew ? 200 : 404).end('no'))""",
    "drops-login": "serve((request, response) => forward(request, response, {}))",
    "gives-bare-address": """
        const proxy = serve(forward)
        show('/bare', () => `Open ${addressOf(proxy)} on your phone.`)""",
}
OTHERS = {
    "passes-login-on": "serve(forward)",
    "always-refuses": """
        serve((_, response) => response.writeHead(401).end('Bring a key'))
        show('/status', () => 'up')""",
    "excluded": """
        serve(({ url }, response) => response.end(url === '/wipe' ? nothing : 'ok'))
        net.createServer(() => nothing).listen(0).unref()""",
}


@pytest.fixture(scope="module")
def together(gate_written, tmp_path_factory):
    settings = tmp_path_factory.mktemp("servers") / "dshrig.toml"
    settings.write_text('exclude = ["/wipe", "index.js:17"]', "utf-8")
    plugins = {name: f"{START}{code}\n}}\n" for name, code in (HEALTHY | FAULTY | OTHERS).items()}
    return gate_written(plugins, config=read_config(settings))


def servers(result):
    return {one.name: one.unused for one in result.surfaces if one.kind == "server"}


def findings(result):
    return [(one.severity, one.cause.kind, one.line) for one in result.findings if one.rule == "call-failed"]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_server_is_used_and_passes(together, name):
    result = together[name]
    assert (result.verdict, result.findings) == ("pass", [])
    assert list(servers(result).values()) == [None] * (2 if name == "two-at-one-line" else 1)


@pytest.mark.parametrize("name", FAULTY)
def test_a_server_that_only_the_target_refuses_has_regressed(together, name):
    kind = name if name == "gives-bare-address" else "fails"
    assert (together[name].verdict, findings(together[name])) == ("regressed", [("error", kind, 6)])


def test_a_proxy_that_passes_the_login_on_gets_a_note(together):
    result = together["passes-login-on"]
    assert (result.verdict, findings(result)) == ("pass", [("note", "needs-login", 6)])


def test_a_server_that_refuses_on_both_hosts_is_listed_as_unused(together):
    result = together["always-refuses"]
    assert (result.verdict, result.findings) == ("pass", [])
    assert "status 401: Bring a key" in servers(result)["index.js:6"]


def test_an_excluded_server_or_path_is_left_alone(together):
    assert servers(together["excluded"]) == {"index.js:6": None, "index.js:17": "dshrig.toml excludes it"}
    assert findings(together["excluded"]) == []
