"""The MCP and web requirements notice a host whose code was changed, and only those about the change do."""

import os
import shutil

import pytest

from dshrig.hosts.obtain import obtain
from dshrig.progress import silent
from dshrig.replay.host_suite import suite_for
from dshrig.replay.suite import run_suite

pytestmark = pytest.mark.real_host

CLIENT = "@deepseek-ai/dsh-mcp-client/lib/index.js"
TRANSPORT = "@modelcontextprotocol/sdk/dist/esm/client/stdio.js"
WEB = "@deepseek-ai/dsh-host-webserver/lib/index.js"
# The file, the text to find, what replaces it, and the requirements that must then fail.
FAULTS = [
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
]  # fmt: skip


@pytest.mark.skipif(os.name != "posix", reason="the close ladder needs signals")
def test_each_fault_fails_the_requirements_about_it(tmp_path):
    copy = shutil.copytree(obtain("npm:0.1.0-rc.8").root, tmp_path / "host", symlinks=True)
    for file, sound, faulty, _ in FAULTS:
        path = copy / "node_modules" / file
        source = path.read_text(encoding="utf-8")
        assert sound in source
        path.write_text(source.replace(sound, faulty), encoding="utf-8")

    report = run_suite(suite_for(str(copy), silent), ["mcp.", "web."])

    assert {one.id for one in report.having("fail")} == {name for *_, ids in FAULTS for name in ids.split()}
