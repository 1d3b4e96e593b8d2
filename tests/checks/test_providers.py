"""Turns through a plugin's providers, which meet the fake model in any format and through any client."""

import json
from pathlib import Path

import pytest

from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

pytestmark = pytest.mark.real_host

# These know a tool's result only in the baseline's form. One for each way to write a result.
FORGETFUL = ["chat-whole", "messages-whole", "responses-stream", "gemini-stream", "ollama-stream"]


def test_each_format_and_client_takes_a_turn_and_a_lost_result_is_refused(tmp_path):
    manifest = {"name": "wires", "version": "1.0.0", "type": "module", "main": "index.js"}
    row = {"id": "wires", "name": "wires", "config": {"forgetful": FORGETFUL}}
    files = {
        "package.json": json.dumps(manifest | {"dsh": {"bundle": {"patch": "p.yml"}}}),
        "p.yml": json.dumps([{"insert": [row]}]),
        "index.js": Path(__file__).with_name("provider_plugin.js").read_text("utf-8"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")

    (result,) = run_gate(
        Request(plugins=(str(tmp_path),), baseline="0.1.2-rc.1", target="0.2.1-rc.2")
    ).plugins

    providers = [one for one in result.surfaces if one.kind == "model provider"]
    unused = {one.name: one.unused for one in providers if one.unused}
    assert sorted(unused) == sorted(f"forgetful-{name}" for name in FORGETFUL), unused
    assert len(providers) == 10 + len(FORGETFUL)
    assert result.verdict == "regressed"
    errors = [one.message for one in result.findings if one.severity == "error"]
    assert errors
    assert all("a tool call without its result" in message for message in errors)
