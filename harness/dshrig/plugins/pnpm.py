"""Run `pnpm install` so that no package's code runs."""

import json
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from dshrig.base.progress import Progress, silent
from dshrig.plugins.workspace import WORKSPACE_FILE
from dshrig.tools import npmrc, toolchain

_SETTINGS = {
    "autoInstallPeers": False,
    "strictDepBuilds": False,
    # A build kept in the store would stand in for the script, in this run or a later one.
    "sideEffectsCache": False,
}
# Only the command line outranks a user's own settings that would let every script run.
_INSTALL = ("install", "--ignore-scripts", "--ignore-pnpmfile", "--config.dangerously-allow-all-builds=false")


def pnpm_install(
    project: Path, settings: Mapping[str, object], registries: Mapping[str, str], progress: Progress = silent
) -> subprocess.CompletedProcess[str]:
    (project / WORKSPACE_FILE).write_text(json.dumps({**_SETTINGS, **settings}), "utf-8")
    registry = registries.get("registry")
    with npmrc.applied(registries, project):
        result = toolchain.pnpm(*_INSTALL, cwd=project, progress=progress, registry=registry)
        if result.returncode == 0 or re.search(toolchain.NOT_LISTED, result.stdout):
            return result
        # What an earlier run downloaded still serves when the registry is out of reach.
        offline = toolchain.pnpm(*_INSTALL, "--offline", cwd=project, registry=registry)
    return result if offline.returncode else offline
