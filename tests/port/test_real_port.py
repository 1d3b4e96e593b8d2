import asyncio
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from dshrig.reference.adapter.confinement import has_sandbox
from dshrig_fixtures.samples import sample

pytestmark = pytest.mark.real_host

HOST = "npm:0.1.0-rc.8"


@pytest.fixture(autouse=True)
def _sandbox():
    if not has_sandbox():
        must = sys.platform == "linux" and os.environ.get("CI") == "true"
        (pytest.fail if must else pytest.skip)("This machine offers no sandbox.")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def indent(server):
    async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        (tool,) = (await session.list_tools()).tools
        result = await session.call_tool(tool.name, {"text": "x"})
        return tool.annotations.read_only_hint, result.content[0].text


def test_a_sample_is_called_from_its_installed_package(dshrig, tmp_path):
    here, there = tmp_path / "here", tmp_path / "far away"
    plugin, port = shutil.copytree(sample("own-library"), here / "plugin"), here / "port"
    untouched = contents(plugin)
    code, output = dshrig("port", "init", plugin, "--out", port, "--host", HOST)
    assert code == 0, output
    assert json.loads((port / "port.json").read_text())["toolHints"] == {"sample_indent": "destructive"}
    edit(port / "port.json", toolHints={"sample_indent": "read-only"}, config={"width": 5})
    code, output = dshrig("port", "package", port, "--out", here / "dist")
    assert code == 0, output
    assert contents(plugin) == untouched
    (wheel,) = (here / "dist").iterdir()

    umask = os.umask(0o077)
    try:
        shutil.copytree(here, there, ignore=shutil.ignore_patterns("dist"), copy_function=shutil.copyfile)
        assert dshrig("port", "package", there / "port", "--out", there / "dist")[0] == 0
    finally:
        os.umask(umask)
    assert (there / "dist" / wheel.name).read_bytes() == wheel.read_bytes()

    venv.create(tmp_path / "venv")
    scripts = Path(tmp_path, "venv", "bin")
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", wheel], check=True)
    command = str(scripts / "dshrig-sample-own-library-mcp")
    server = StdioServerParameters(command=command, args=["--sandbox"], env={"PATH": str(scripts)})
    assert not shutil.which("node", path=scripts)
    assert asyncio.run(indent(server)) == (True, "     x")


def test_an_empty_server_fails_edits_are_kept_and_a_later_seam_is_refused(dshrig, make_plugin, tmp_path):
    plugin, port = (
        make_plugin("export const inject = ['tools']\nexport function apply() {}\n"),
        tmp_path / "port",
    )
    code, output = dshrig("port", "init", plugin, "--out", port, "--host", HOST)
    assert (code, "no tool and no prompt" in output) == (1, True), output

    (port / "serve.py").write_text("raise SystemExit('My own wrapper')")
    edited = contents(port)
    dshrig("port", "init", plugin, "--out", port)
    assert contents(port) == edited
    code, output = dshrig("port", "test", port)
    assert (code, "My own wrapper" in output) == (1, True), output

    make_plugin("export function apply(ctx) {\n  ctx.inject(['subprocess'], () => {})\n}\n")
    code, output = dshrig("port", "package", port, "--out", tmp_path / "dist")
    assert (code, "subprocess at index.js:2" in output) == (1, True), output
    code, output = dshrig("port", "package", port, "--out", tmp_path / "dist", "--allow-partial")
    assert (code, "no tool and no prompt" in output) == (1, True), output
    assert not (tmp_path / "dist").exists()
