"""What the host and the model are told, and the settings."""

import json
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from dshrig.base.errors import Unavailable
from dshrig.reference.wsl import plugin
from dshrig.reference.wsl.runner import Launch, Runner
from dshrig.reference.wsl.settings import read_settings
from dshrig.seams.basics import AbortSignal
from dshrig.seams.subprocess import Outcome, Read

# About 600 tokens, paid with every request.
CATALOGUE_BYTES = 2400
NAMES = {"wsl", "wsl-path", "wsl-env"}


def catalogue(scope):
    return [tool for tool in scope.ctx.tools.schemas() if tool["name"] in NAMES]


def test_the_catalogue_keeps_to_its_budget_and_goes_with_the_plugin(wsl_scope):
    fiber = wsl_scope.ctx.plugin(plugin)
    fiber.settled().result(60)
    assert {tool["name"] for tool in catalogue(wsl_scope)} == NAMES
    assert len(json.dumps(catalogue(wsl_scope), separators=(",", ":"))) <= CATALOGUE_BYTES
    fiber.dispose().result(60)
    assert catalogue(wsl_scope) == []


def test_the_host_supports_every_schema(wsl):
    for tool in wsl.tools.values():
        wsl.scope.ctx.tools.assert_supported_schema(tool.parameters)
        wsl.scope.ctx.tools.assert_supported_schema(tool.output_schema)
    command = wsl.tools["wsl"]
    assert (len(command.parameters["properties"]), len(command.output_schema["required"])) == (10, 14)
    assert command.parameters["required"] == ["command", "description"]


def test_the_card(wsl):
    card, plain = wsl.tools["wsl"].present_call, {"card": "terminal", "title": "ls", "description": "List"}
    assert card({"command": "ls", "description": "List"}) == plain
    assert card({"command": "ls", "description": "List", "workdir": r"D:\R&D"}) == plain | {
        "cwd": "/mnt/d/R&D"
    }


def test_bad_settings_break_no_tool_and_are_logged(mount):
    wsl = mount(DISTRO="my distro", TIMEOUT_MS="soon")
    assert wsl.run("echo $WSL_DISTRO_NAME").text == "Ubuntu\n"
    assert sum("is ignored" in line for line in wsl.scope.logs()) == 2


@pytest.mark.parametrize(
    "text", ["", "99", "2147483648", "1e4", "-500", "500.0", "５００", "9" * 5000], ids=len
)
def test_a_bad_number_gives_the_default(text):
    assert read_settings({"DSH_WSL_TIMEOUT_MS": text}).timeout_ms == 600_000


def test_the_edges_of_each_range():
    assert read_settings({"DSH_WSL_TIMEOUT_MS": " 100\r\n"}).timeout_ms == 100
    assert read_settings({"DSH_WSL_MAX_TIMEOUT_MS": "2147483647"}).max_timeout_ms == 2**31 - 1
    sizes = (1023, 1024, 2**23, 2**23 + 1)
    windows = [read_settings({"DSH_WSL_MAX_OUTPUT_BYTES": str(size)}).max_output_bytes for size in sizes]
    assert windows == [65536, 1024, 2**23, 65536]


def test_exit_codes_as_windows_reports_them(monkeypatch):
    def finish(code, stdout):
        done = Future()
        done.set_result(Outcome(code, None))
        stream = SimpleNamespace(read_from=lambda _: Read(stdout, len(stdout), False, None))
        process = SimpleNamespace(done=done, collected_stdout=stream, collected_stderr=stream)
        return Runner(None, read_settings({})).finish(Launch([]), process, AbortSignal())

    monkeypatch.setattr("dshrig.reference.wsl.launcher_errors.sys", SimpleNamespace(platform="win32"))
    error = "It broke.\r\nError code: Wsl/Service/E_UNEXPECTED\r\n"
    with pytest.raises(Unavailable, match=r"\(Wsl/Service/E_UNEXPECTED\): It broke\.$"):
        finish(4294967295, error)
    assert finish(255, error).exit_code == 255
    assert finish(4294967295, f"the command's output\n{error}").exit_code == -1
