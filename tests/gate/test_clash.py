import json

import pytest

from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

HEALTHY = {f"ok{number}": {} for number in range(8)}


def partners(results):
    return {
        name: [one.together_with for one in result.findings]
        for name, result in results.items()
        if result.findings
    }


def test_a_fault_in_company_names_its_partner(simulator, aborts):
    results, _ = simulator.gate(HEALTHY, {"ok1": {"fault": "throws", "beside": "ok6"}}, aborts=aborts)
    assert results["ok1"].verdict == "regressed"
    assert partners(results) == {"ok1": [["ok6"]]}


@pytest.mark.parametrize("causes", [("ok5",), ("ok0", "ok7")])
def test_a_loss_in_company_names_the_smallest_set_that_causes_it(simulator, aborts, causes):
    results, _ = simulator.gate(HEALTHY, {"ok3": {"silenced_by": causes}}, aborts=aborts)
    assert results["ok3"].verdict == "regressed"
    assert partners(results) == {"ok3": [list(causes)]}


def test_a_loss_that_shows_alone_names_nobody(simulator, aborts):
    results, (_, boots) = simulator.gate(HEALTHY, {"ok3": {"tools": ()}}, aborts=aborts)
    assert (partners(results), boots) == ({"ok3": [[]]}, 2)


def write_plugin(folder, name, body):
    plugin = folder / name
    plugin.mkdir()
    manifest = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
    (plugin / "package.json").write_text(json.dumps(manifest | {"dsh": {"bundle": {"patch": "patch.yml"}}}))
    (plugin / "patch.yml").write_text(json.dumps([{"insert": [{"id": name, "name": name}]}]))
    (plugin / "index.js").write_text(body)
    return str(plugin)


@pytest.mark.real_host
def test_three_that_clash_on_a_real_host_are_told_from_a_bystander(tmp_path):
    claims = "globalThis.slots = (globalThis.slots ?? 0) + 1\nexport function apply() {}\n"
    needs_room = """export async function apply(ctx) {
  await new Promise((resolve) => ctx.inject(['webServer'], resolve))
  if (globalThis.slots > 1) throw new Error('no slot is left')
}
"""
    idle = "export function apply() {}\n"
    bodies = {
        "one": claims,
        "idle-a": idle,
        "idle-b": idle,
        "two": claims,
        "idle-c": idle,
        "late": needs_room,
    }
    plugins = tuple(write_plugin(tmp_path, name, body) for name, body in bodies.items())
    report = run_gate(Request(plugins=plugins, baseline=None, target="npm:0.1.0-rc.8"))
    results = {plugin.name: plugin for plugin in report.plugins}
    assert [name for name, result in results.items() if result.verdict != "pass"] == ["late"]
    assert partners(results) == {"late": [["one", "two"]]}
