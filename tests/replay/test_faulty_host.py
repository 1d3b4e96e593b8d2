"""The MCP and web requirements notice a host whose code was changed, and only those about the change do."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from dshrig.base.progress import silent
from dshrig.hosts.obtain import obtain
from dshrig.replay.host_suite import suite_for, suite_on
from dshrig.replay.suite import list_requirements, run_suite
from dshrig.trial.control import control_of

CLIENT = "@deepseek-ai/dsh-mcp-client/lib/index.js"
TRANSPORT = "@modelcontextprotocol/sdk/dist/esm/client/stdio.js"
TOOLS = "@deepseek-ai/dsh-tools/lib/index.js"
SETTINGS = "@deepseek-ai/dsh-settings/lib/index.js"
CONNECTION = "@deepseek-ai/dsh-client-connection/lib/index.js"
WEB = "@deepseek-ai/dsh-host-webserver/lib/index.js"
PREFIXES = ["mcp.", "web."]
KEPT_WAITING = {"mcp.reconnect", "mcp.timeout"}
# The file, the text to find, what replaces it, and the requirements that must then fail.
FIRST = [
    (CLIENT, "HASH_LENGTH = 12", "HASH_LENGTH = 10", "mcp.hashed-name mcp.long-name"),
    (CLIENT, "response.nextCursor", "undefined", "mcp.pagination"),
    (CLIENT, "definitions.has(publicName)", "false", "mcp.duplicate-tool"),
    (CLIENT, "name: rawName", "name: rawName.replace('.', '_')", "mcp.call"),
    (CLIENT, "result.isError === true", "false", "mcp.tool-error"),
    (CLIENT, "text.splice(0).join(", "text.splice(0).reverse().join(", "mcp.result"),
    (CLIENT, "validationErrors.size > 0", "false", "mcp.image-invalid"),
    (CLIENT, "[image unavailable", "[no image", "mcp.image-unavailable"),
    (CLIENT, "...scrubbedParentEnv()", "...process.env", "mcp.environment"),
    (CLIENT, "cwd: config.cwd", "cwd: ''", "mcp.working-folder"),
    (CLIENT, "names.has(config.serverName)", "false", "mcp.unique-server-name"),
    (CLIENT, "&& config.failOnStartupError", "&& !config.failOnStartupError",
     "mcp.dead-server-loads mcp.fail-on-startup-error"),
    (CLIENT, 'inject = ["tools"', 'inject = ["tools", "subprocess"', "mcp.inject"),
    (CLIENT, "export { Config,", "export default { Config, apply, inject, name }; export { Config,",
     "mcp.namespace-plugin"),
    (TRANSPORT, "resolve, 2000", "resolve, 1500", "mcp.close-sigterm mcp.close-sigkill"),
    (TRANSPORT, "shell: false", "detached: true", ""),
    (TRANSPORT, "processToClose.kill(", "process.kill(-processToClose.pid, ", "mcp.close-direct-child"),
    (WEB, "table.has(route.path)", "false", "web.route-duplicate"),
    (WEB, "this.indexTaps.push(transform)", "", "web.index-tap"),
    (CLIENT, "await enqueueSync(generation);", "disposers = new Map(); await enqueueSync(generation);",
     "mcp.list-changed"),
]  # fmt: skip
# A boot of their own, so that each requirement is also seen to hold among the faults meant for the others.
SECOND = [
    (CLIENT, "await generation.connect(createTransport(config));",
     "await generation.connect(createTransport(config)); await generation.ping().catch(() => {});",
     "mcp.handshake"),
    (CLIENT, "const connection = startConnection(",
     "(await import('node:child_process')).spawnSync(config.command, config.args);"
     "const connection = startConnection(", "mcp.started-once"),
    (CLIENT, "settling = connectGeneration(false);", "", "mcp.reconnect"),
    (CLIENT, "ctx.tools.register(", "ctx.fiber.parent.get('tools').register(", ""),
    (CLIENT, "await syncChain;", "await syncChain; disposers = new Map();", "mcp.dispose-removes-tools"),
    (CLIENT, 'tool.description ?? ""', '""', "mcp.tool-name"),
    (CLIENT, ": {}, exec, opts);", ": {}, exec, opts).catch(() => { throw new Error('failed') });",
     "mcp.protocol-error"),
    (CLIENT, "timeout: opts.toolCallTimeoutMs", "", "mcp.timeout"),
    (TOOLS, '"tools/pre-execute", exec,',
     'exec.name.startsWith("mcp__") ? "unheard" : "tools/pre-execute", exec,',
     "mcp.policy-allow mcp.policy-deny mcp.policy-ask"),
    (TRANSPORT, "this.onerror?.(error);", "this.close();", "mcp.stray-output"),
    (TRANSPORT, "processToClose.stdin?.end()", "processToClose.kill('SIGTERM')",
     "mcp.close-eof mcp.close-eof-at-once mcp.close-sigterm"),
    (WEB, 'const rawPath = new URL(req.url ?? "/", "http://x").pathname', "const rawPath = req.url",
     "web.route"),
    (WEB, "prefix.length > best.path.length", "prefix.length < best.path.length", "web.route-precedence"),
    (WEB, "table.delete(route.path);", "", "web.route-dispose"),
    (CONNECTION, "=> this.register(owner,", "=> void this.register(owner,", "web.rpc-handle"),
    (SETTINGS, "this.resolve(schema, options?.base,", "this.resolve(schema, undefined,",
     "web.settings-register"),
]  # fmt: skip


def aimed_at(faults):
    return {name for *_, ids in faults for name in ids.split()}


def with_faults(host, faults, folder):
    sources = {}
    for file, sound, faulty, _ in faults:
        path = (host.root / "node_modules" / file).resolve()
        source = sources.get(str(path)) or path.read_text("utf-8")
        assert sound in source
        sources[str(path)] = source.replace(sound, faulty)
    (folder / "faults.json").write_text(
        json.dumps({"entry": host.entry.as_uri(), "sources": sources}), "utf-8"
    )
    # Both hosts have one place in the cache, which the sound one must be the first to fill.
    control_of(host, silent)
    entry = Path(shutil.copy(Path(__file__).with_name("faulty_entry.mjs"), folder))
    return replace(host, entry=entry)


def test_every_requirement_has_a_fault():
    listed = list_requirements(suite_for("shim", silent), PREFIXES)
    assert {one.id for one in listed} == aimed_at(FIRST + SECOND)


@pytest.mark.real_host
@pytest.mark.skipif(os.name != "posix", reason="the close ladder needs signals")
@pytest.mark.parametrize("faults", [FIRST, SECOND], ids=["first", "second"])
def test_each_fault_fails_the_requirements_about_it(faults, tmp_path, monkeypatch):
    host = with_faults(obtain("npm:0.1.0-rc.8"), faults, tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    options = ("-pimpatient", *(f"--impatient={name}" for name in aimed_at(faults) & KEPT_WAITING))

    report = run_suite(replace(suite_on(host, "faulty"), options=options), PREFIXES)

    assert (report.problem, report.having("skip")) == (None, [])
    assert {one.id for one in report.having("fail")} == aimed_at(faults)
