"""The Action's first step: install this very checkout of dshrig, apart from the job's own Python."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

folder = Path(os.environ["RUNNER_TEMP"], "dshrig-venv")
venv.create(folder, with_pip=True)
python = Path(sysconfig.get_path("scripts", "venv", {"base": str(folder)}), "python")
installing = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
status = subprocess.call([*installing, Path(__file__).resolve().parent.parent])
with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
    print(f"python={python}", file=outputs)
sys.exit(status)
