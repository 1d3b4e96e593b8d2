"""A gate with a cached build, against one of a built folder. Run `python -m benchmarks.build`."""

import json
import shutil
import tempfile
from pathlib import Path

import typer

from benchmarks.measure import ROUNDS, gate, healthy_plugins, medians, show, show_seconds, timed

_MODULE_BYTES = 10_000


def main(modules: int = 500, rounds: int = ROUNDS) -> None:
    """The checkout has `modules` source files besides, since each is read to find the cached build."""
    with tempfile.TemporaryDirectory() as folder:
        (built,) = healthy_plugins(Path(folder), 1)
        checkout = Path(shutil.copytree(built, Path(folder, "checkout")))
        (checkout / "src").mkdir()
        (checkout / "index.js").rename(checkout / "src/index.js")
        for index in range(modules):
            (checkout / f"src/{index}.ts").write_text(f"// {index}".ljust(_MODULE_BYTES), "utf-8")
        manifest = json.loads((built / "package.json").read_bytes()) | {
            "main": "index.js",
            "files": [file.name for file in built.iterdir()],
            "scripts": {"build": "node -e \"fs.copyFileSync('src/index.js', 'index.js')\""},
        }
        (checkout / "package.json").write_text(json.dumps(manifest), "utf-8")
        measures = {
            "built": timed(lambda: gate([built], "--rerun")),
            "cached": timed(lambda: gate([checkout], "--rerun", "--build")),
        }
        seconds = medians(measures, rounds)
    show_seconds(seconds)
    show("gate with a cached build / gate", seconds["cached"] / seconds["built"], "x", at_most=1.1)


if __name__ == "__main__":
    typer.run(main)
