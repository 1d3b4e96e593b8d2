"""The touches of host internals, on copies of a real host that are edited to be like later ones."""

import json
import os
import re
import shutil
import sys
from contextlib import contextmanager

import anyio
import pytest
from mcp import Client, StdioServerParameters

from dshrig.base.progress import silent
from dshrig.bridge.provider import RealProvider
from dshrig.config.read import read_config
from dshrig.diff.read_running import read_running
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.hosts.obtain import obtain
from dshrig.storage.cache import cache_dir
from dshrig.trial.control import control_of

pytestmark = pytest.mark.real_host

ROOT = '[Symbol.for("cordis.root")]'
RUNNER = "@deepseek-ai/dsh-tool-registry-native"
CORDIS = "cordis/lib/index.js"
INCLUDE = "cordis-plugin-include/lib/index.js"
PROMPT = "dsh-system-prompt/lib/index.js"
PAGE = "dsh-web-frontend/dist/assets/index-*.js"
ANY = "*/lib/**/*.js"

BATCHES = """
const runOne = ToolRuntime.prototype.execute
Object.assign(ToolRuntime.prototype, {
  setRoot() { ToolRuntime.hasRoot = true },
  getAll(scope) { return this.declared(scope).map(({ name }) => this.get(name, scope)) },
  async execute({ calls: [{ id, name, arguments: text }], ...rest }) {
    if (!ToolRuntime.hasRoot) throw new Error("no root registry")
    const result = await runOne.call(this, { ...rest, callId: id, name, arguments: JSON.parse(text) })
    return { results: [{ callId: id, result }] }
  },
})
"""
PATCHES = """
const patched = (...args) => ({ data: applyEntryPatches(...args) })
const parse = (text) => yaml.load(text, { schema })
export { patched as applyEntryPatches, parse as parseEntryYaml, schema as hiddenSchema,"""
SIGN_IN = """
ctx.on("webserver/entry-url", (base, entries) => {
  entries.push({ url: `${base}help`, open: false }, { url: browserAuth.signed(base), open: true })
}, { global: true });"""
VALIDATION = """
if (typeof options.inject === "string") throw new TypeError("invalid entry options: inject");"""

# Files, a pattern and its replacement. Each group follows an upgrade guide, or upstream's source.
LATER = [
    # The root context moves to a symbol.
    (ANY, r"\.root\b(?<=[cC]tx\.root)", ROOT),
    (CORDIS, r"\.root(?= = self)", ROOT),
    (PAGE, r"(?<=ctx)\.root\b|\.root(?==\w+,this\.baseUrl)", ROOT),
    # A fiber's store is renamed, and a service knows its context and not its fiber.
    (CORDIS, r"fiber\.store\b", "fiber.committed"),
    (CORDIS, r"this\.store(?= = (Object\.create\(null\);\s+this\._runner|\{|void))", "this.committed"),
    (CORDIS, r"fiber: this\.ctx\.fiber,", "ctx: this.ctx,"),
    (ANY, r"impl\.fiber\b", "impl.ctx.fiber"),
    # Tools are listed by another method, run in batches, and need a further plugin.
    ("dsh-tools/lib/index.js", r"\bschemas\(", "declared("),
    ("dsh-tools/lib/index.js", r"\Z", BATCHES),
    ("dsh/package.json", r'(?<="dependencies": \{)', f'"{RUNNER}": "*",'),
    ("dsh-base/cordis.patch.yml", r"(?=    - id: tools\n)", f"    - {{ id: runner, name: '{RUNNER}' }}\n"),
    # Listeners to the prompt's assembly no longer see the tools.
    (PROMPT, r'(?=const transformed = .*/assemble")', "const { tools } = assembly; delete assembly.tools;"),
    (PROMPT, r'(await .*"system-prompt/assemble".*);', r"{ ...\1, tools };"),
    # Patches have a parser of their own, and come back inside an object.
    (INCLUDE, r"export \{(.*), applyEntryPatches, entryListSchema", PATCHES + r"\1"),
    (ANY, r"import \{ entryListSchema", "import { hiddenSchema as entryListSchema"),
    # The loader turns a malformed row down before it makes an entry.
    ("cordis-plugin-loader/lib/index.js", r"(?<=async create\(options\) \{)", VALIDATION),
    # The address that signs a browser in comes from an event.
    (ANY, r"authenticatedUrl\(", "signed("),
    ("dsh-client-connection/lib/index.js", r"(?<=this\.browserAuth = browserAuth;)", SIGN_IN),
    # The slots' package is not among the page's own under its name.
    (PAGE, r'(?<=dsh-client-ui-slots)"', '/client"'),
    ("*/lib/client.js", r'ui-slots"\)', 'ui-slots/client")'),
]


def scopes_of(host):
    return [
        host / "node_modules/@deepseek-ai",
        *host.glob("node_modules/@deepseek-ai/*/node_modules/@deepseek-ai"),
    ]


def edit(host, files, pattern, replacement):
    """Returns the former content of each file that changed."""
    before = {}
    for file in (file for scope in scopes_of(host) for file in scope.glob(files)):
        text = file.read_text("utf-8")
        if (edited := re.sub(pattern, replacement, text)) != text:
            before[file] = text
            file.write_text(edited, "utf-8")
    assert before, f"{pattern} is in none of {files}"
    return before


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    host = tmp_path_factory.mktemp("later") / "app"
    shutil.copytree(obtain("0.2.1-rc.2").root, host, ignore=shutil.ignore_patterns("*.map"))
    for change in LATER:
        edit(host, *change)
    (runner := host / "node_modules" / RUNNER).mkdir()
    manifest = {"name": RUNNER, "version": "0.2.1-rc.2", "type": "module", "main": "index.js"}
    (runner / "package.json").write_text(json.dumps(manifest), "utf-8")
    source = "export const inject = ['tools']\nexport const apply = (ctx) => ctx.tools.setRoot()\n"
    (runner / "index.js").write_text(source, "utf-8")
    yield host
    shutil.rmtree(host)


@contextmanager
def also(host, *change):
    before = edit(host, *change)
    try:
        yield
    finally:
        for file, text in before.items():
            file.write_text(text, "utf-8")


def check(host, *plugins, **options):
    return run_gate(Request(plugins=plugins, baseline=None, target=str(host), **options))


def test_healthy_plugins_pass_a_gate_to_a_later_host(later, tmp_path):
    scenarios = """scenario = [
      { tool = "sample_add_note", arguments = { text = "a" }, expect = 1 },
      { route = "/sample/notes", expect = ["a"] },
    ]"""
    (config := tmp_path / "dshrig.toml").write_text(scenarios, "utf-8")
    plugins = ("sample:healthy", "sample:client-healthy")
    report = run_gate(
        Request(plugins=plugins, baseline="0.2.1-rc.2", target=str(later), config=read_config(config))
    )
    assert [(one.verdict, one.reason, one.findings) for one in report.plugins] == [("pass", None, [])] * 2


def test_faulty_plugins_are_caught_on_a_later_host(later, tmp_path):
    manifest = {
        "name": "malformed",
        "version": "1.0.0",
        "main": "index.js",
        "dsh": {"bundle": {"patch": "p.yml"}},
    }
    (tmp_path / "package.json").write_text(json.dumps(manifest), "utf-8")
    (tmp_path / "p.yml").write_text("- insert: [{ id: malformed, name: malformed, inject: tools }]", "utf-8")
    (tmp_path / "index.js").write_text("exports.apply = () => {}", "utf-8")
    report = check(later, str(tmp_path), "sample:client-lost-slot")
    assert [{found.rule for found in one.findings} for one in report.plugins] == [
        {"apply-failed"},
        {"browser-slot"},
    ]


def test_the_diff_reads_a_later_host(later):
    host = obtain(str(later))
    running = read_running(host, control_of(host, silent))
    assert running.services["tools"].row == "tools"
    assert "read" in running.tools


def test_the_bridge_calls_a_tool_on_a_later_host(later):
    provider = RealProvider(obtain(str(later)))
    try:
        with provider.bare_scope() as scope:
            assert scope.ctx.tools.schemas() == []
            assert scope.ctx.tools.execute("absent", {}).result(30).error_code == "UNKNOWN_TOOL"
    finally:
        provider.close()


def test_a_plugin_is_served_from_a_later_host(later):
    command = ["-m", "dshrig", "serve", "sample:answer-changes", "--host", str(later)]
    server = StdioServerParameters(
        command=sys.executable,
        args=command,
        env={"DSHRIG_CACHE": str(cache_dir()), "PYTHONPATH": os.pathsep.join(sys.path)},
    )

    async def call():
        async with Client(server, mode="legacy") as client:
            (tool,) = (await client.list_tools()).tools
            return await client.call_tool(tool.name, {})

    assert anyio.run(call).structured_content == {"result": False}


@pytest.mark.parametrize(
    ("change", "missed"),
    [
        pytest.param(
            (CORDIS, r"\bRegistryService, Service\b", "Service"), "the method plugin()", id="a touch throws"
        ),
        pytest.param((CORDIS, r"\b_error\b", "_failure"), "why a plugin fails", id="a touch sees nothing"),
        pytest.param((PAGE, r"\bRegistryService:", "Registry:"), "in the web UI", id="in the page"),
    ],
)
def test_a_host_that_cannot_be_read_is_blamed_on_dshrig(later, change, missed):
    with also(later, *change):
        report = check(later, "sample:client-healthy")
    (result,) = report.plugins
    assert (result.verdict, result.findings, report.exit_code) == ("unknown", [], 3)
    assert re.search(rf"This dshrig cannot read DSH .*{re.escape(missed)}.*Upgrade dshrig", result.reason)
    assert not re.search("could not be run|does not boot|fails on DSH", result.reason)
