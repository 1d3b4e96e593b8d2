"""Recall and false alarms: python -m benchmarks.accuracy [--set tuning|held-out] [ID...]"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchmarks.accuracy.cases import SIDES, Side, build, read_case
from benchmarks.accuracy.corpus import FOLDER, Change, SetName, read_corpus
from benchmarks.measure import show
from dshrig.reports.model import PluginResult, Report

Results = dict[str, PluginResult]


def pack(changes: list[Change]) -> list[list[Change]]:
    gates: dict[tuple[str, ...], list[Change]] = defaultdict(list)
    for change in changes:
        gates[change.baseline, change.target, change.id if read_case(change.id).alone else ""].append(change)
    return list(gates.values())


def gate(changes: list[Change], side: Side) -> Results:
    """Runs in an empty folder, so that no dshrig.toml helps. A side never meets its twin."""
    with tempfile.TemporaryDirectory() as folder:
        plugins = {change.id: build(change.id, side, Path(folder)) for change in changes}
        file = Path(folder, "report.json")
        options = ["--from", changes[0].baseline, "--to", changes[0].target, "--json", str(file)]
        command = [sys.executable, "-m", "dshrig", "gate", *map(str, plugins.values()), *options]
        run = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        if not file.exists():
            raise RuntimeError((run.stdout + run.stderr).decode(errors="replace"))
        report = msgspec.json.decode(file.read_bytes(), type=Report)
    by_name = {result.name: result for result in report.plugins}
    return {id: by_name[plugin.name] for id, plugin in plugins.items()}


def describe(result: PluginResult) -> str:
    errors = [finding for finding in result.findings if finding.severity == "error"]
    details = dict.fromkeys(f"{error.rule} ({error.seen_on}): {error.message}" for error in errors)
    lines = [result.verdict, *filter(None, [result.reason, *details])]
    return "\n    ".join(line.splitlines()[0] for line in lines)


def summarise(old: Results, new: Results) -> None:
    misses = [id for id, result in old.items() if result.verdict not in ("regressed", "refused")]
    alarms = [
        id
        for id, result in new.items()
        if result.verdict not in ("pass", "unknown")
        and not (result.verdict == "fixed" and read_case(id).target_only)
    ]
    caught = len(old) - len(misses)
    show(f"recall, {caught} of {len(old)}", 100 * caught / len(old), "%", at_least=90)
    for what, ids in {
        "misses": misses,
        "false alarms": alarms,
        "misses that are unknown": [id for id in misses if old[id].verdict == "unknown"],
        "twins that are unknown": [id for id, result in new.items() if result.verdict == "unknown"],
    }.items():
        print(f"{what}: {len(ids)}", *ids, sep="\n    ")


def main(
    ids: Annotated[list[str] | None, typer.Argument(help="Try these changes in place of a set.")] = None,
    set_name: Annotated[SetName, typer.Option("--set")] = "tuning",
) -> None:
    corpus = read_corpus()
    changes = [change for change in corpus.changes if change.id in ids] if ids else corpus.select(set_name)
    if unlisted := set(ids or ()) - {change.id for change in changes}:
        raise typer.BadParameter(f"changes.toml keeps no change named {', '.join(sorted(unlisted))}.")
    if unwritten := [change.id for change in changes if not (FOLDER / "cases" / change.id).is_dir()]:
        raise typer.BadParameter(f"{FOLDER / 'cases'} has no folder for {', '.join(unwritten)}.")
    results: dict[Side, Results] = {side: {} for side in SIDES}
    for company in pack(changes):
        for side in SIDES:
            for id, result in gate(company, side).items():
                results[side][id] = result
                print(f"{id}, {side}: {describe(result)}", flush=True)
    summarise(results["old"], results["new"])


if __name__ == "__main__":
    typer.run(main)
