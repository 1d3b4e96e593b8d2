"""A plan against its gate. Run `python -m benchmarks.plan TARBALLS` on an otherwise idle machine."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import gate, medians, show, show_seconds, tarballs_in, timed
from dshrig.tools import toolchain

GATE, PLAN = "the gate", "the plan"


def install_profile(folder: Path, tarballs: list[Path]) -> None:
    """As `dsh plugin add` leaves it, with no script run."""
    settings = {"packages": ["."], "nodeLinker": "hoisted", "autoInstallPeers": False}
    (folder / "pnpm-workspace.yaml").write_text(json.dumps(settings), "utf-8")
    (file := folder / "package.json").write_text("{}", "utf-8")
    toolchain.pnpm("add", "--ignore-scripts", *tarballs, cwd=folder).check_returncode()
    manifest = json.loads(file.read_bytes())
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", *manifest["dependencies"]]
    file.write_text(json.dumps(manifest | {"dsh": {"profile": {"bundles": bundles}}}), "utf-8")


def main(
    tarballs: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A folder of the public plugins.")
    ],
    rounds: int = 1,
) -> None:
    public = tarballs_in(tarballs)
    with tempfile.TemporaryDirectory() as folder:
        install_profile(Path(folder), public)
        options = ("--profile", folder, "--rerun")
        measures = {
            GATE: timed(lambda: gate([], *options, may_fail=True)),
            PLAN: timed(lambda: gate([], *options, "--plan", may_fail=True)),
        }
        seconds = medians(measures, rounds)
    show_seconds(seconds)
    show(f"{PLAN} / {GATE}, for {len(public)} plugins", seconds[PLAN] / seconds[GATE], "x", at_most=3)


if __name__ == "__main__":
    typer.run(main)
