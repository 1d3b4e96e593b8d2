import json

import pytest

from dshrig.gate.request import Request
from dshrig.gate.run import run_gate


@pytest.fixture(scope="session")
def gate_written(tmp_path_factory):
    """Gates plugins together. Each is its code, or files that take the place of the usual ones."""

    def gate(plugins, *samples, baseline="npm:0.1.0-rc.8", target="0.2.1-rc.2", **options):
        folder = tmp_path_factory.mktemp("written")
        for name, given in plugins.items():
            own = {"index.js": given} if isinstance(given, str) else given
            manifest = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
            manifest |= {"dsh": {"bundle": {"patch": "p.yml"}}} | own.get("package.json", {})
            usual = {
                "p.yml": f"- insert: [{{ id: my-{name}, name: {name} }}]",
                "index.js": "export function apply() {}",
            }
            (folder / name).mkdir()
            for file, text in (usual | own | {"package.json": json.dumps(manifest)}).items():
                (folder / name / file).write_text(text, "utf-8")
        specs = (*(str(folder / name) for name in plugins), *(f"sample:{name}" for name in samples))
        report = run_gate(Request(plugins=specs, baseline=baseline, target=target, **options))
        return {one.name.removeprefix("dshrig-sample-"): one for one in report.plugins}

    return gate
