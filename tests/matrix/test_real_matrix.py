"""One matrix on real hosts, over two socket gateways of which one is killed."""

import json
import subprocess
import sys

import pytest

from dshrig.gate.request import Request
from dshrig.matrix.run import MatrixRequest, run_matrix

pytestmark = pytest.mark.real_host

OLD, NEW = "0.1.2-rc.1", "0.2.1-rc.2"
SAMPLES = ("lost-tool", "narrow-peer", "needs-service", "provides-service")


def command(*arguments):
    return [sys.executable, "-m", "dshrig", *arguments]


def test_a_matrix_is_true_despite_a_killed_gateway_and_its_shards_merge_to_the_same(gateway, tmp_path):
    doomed, survivor = gateway("real"), gateway("real")
    plugins = [f"sample:{name}" for name in SAMPLES]
    matrix = command(
        "matrix", *plugins, "--hosts", f"{NEW},{OLD}", "--tx", doomed.spec, "--tx", survivor.spec
    )

    with subprocess.Popen(
        [*matrix, "--rerun", "--json", "whole.json"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as run:
        said = []
        for line in run.stderr:
            said.append(line)
            if line.startswith("Packing"):
                doomed.process.kill()

    assert run.returncode == 1, "".join(said)
    whole = json.loads((tmp_path / "whole.json").read_text("utf-8"))
    assert [(cell["verdict"], cell["compared_with"]) for cell in whole["cells"]] == [
        *(("pass", None), ("broken", OLD)),
        *(("pass", None), ("refused", OLD)),
        *(("pass", None), ("pass", OLD)) * 2,
    ]
    assert "lost-contribution" in {finding["rule"] for finding in whole["cells"][1]["findings"]}
    assert [plugin["engines"] for plugin in whole["plugins"]] == [OLD, *[f">={OLD} <={NEW}"] * 3]
    assert [plugin["declared_on"] for plugin in whole["plugins"][:2]] == [[OLD, NEW], [OLD]]
    assert any(doomed.spec in note for note in whole["notes"])

    for number in (1, 2):
        local = command("matrix", *plugins, "--hosts", f"{NEW},{OLD}", "--shard", f"{number}/2")
        subprocess.run([*local, "--json", f"{number}.json"], cwd=tmp_path)
    merging = subprocess.run(command("merge", "2.json", "1.json", "--json", "all.json"), cwd=tmp_path)

    merged = json.loads((tmp_path / "all.json").read_text("utf-8"))
    assert merging.returncode == 1
    assert (merged["cells"], merged["plugins"]) == (whole["cells"], whole["plugins"])


@pytest.mark.real_host
@pytest.mark.parametrize("apply", ["(ctx) => { ctx.provide('fs', {}) }", "() => {}"])
def test_a_stranger_that_takes_a_service_from_the_host_breaks_no_other_cell(tmp_path, apply):
    plugins = {
        "user": ("", "export const inject = ['fs']; export function apply() {}"),
        "taker": (
            "- { id: fs-sandbox, disabled: true }",
            f"throw 1; export const apply = {apply}",
        ),
    }
    for name, (patch, code) in plugins.items():
        manifest = {"name": name, "version": "1.0.0", "type": "module", "dsh": {"bundle": {"patch": "p.yml"}}}
        (tmp_path / name).mkdir()
        (tmp_path / name / "package.json").write_text(json.dumps(manifest))
        (tmp_path / name / "p.yml").write_text(f"- insert: [{{ id: my-{name}, name: {name} }}]\n{patch}")
        (tmp_path / name / "index.js").write_text(code)
    request = Request(plugins=tuple(str(tmp_path / name) for name in plugins), baseline=None, target="")
    cells = run_matrix(MatrixRequest(gate=request, hosts=["npm:0.1.0-rc.8"])).cells
    assert [(cell.verdict, cell.reason) for cell in cells] == [("pass", None), ("broken", None)]
