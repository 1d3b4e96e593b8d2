"""Run actionlint on the documented workflows, and on the Action's steps made into one."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent


def workflows() -> list[str]:
    action = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    found = [_workflow({"workflow_call": {"inputs": inputs}}, action["runs"]["steps"])]
    for block in re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.DOTALL):
        if "uses:" in block:
            recipe = block.replace("OWNER/dshrig@main", "./")
            found.append(recipe if "jobs:" in recipe else _workflow("push", yaml.safe_load(recipe)))
    return found


def _workflow(trigger: object, steps: object) -> str:
    return yaml.safe_dump({"on": trigger, "jobs": {"job": {"runs-on": "ubuntu-latest", "steps": steps}}})


with tempfile.TemporaryDirectory() as folder:
    project = Path(folder)
    (project / ".git").mkdir()
    (project / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", project)
    for number, text in enumerate(workflows()):
        (project / f".github/workflows/{number}.yml").write_text(text, "utf-8")
    sys.exit(subprocess.call(["actionlint"], cwd=project))
