"""Run a shipped pytest suite in a process of its own, out of reach of the user's pytest set-up."""

import os
import pickle
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

import dshrig_conformance
from dshrig.base.errors import InputError, Unavailable
from dshrig.base.quoting import typed
from dshrig.hosts.host import Host
from dshrig.process.environment import TEMPS
from dshrig.process.tree import run
from dshrig.replay import worker
from dshrig.replay.baseline import bad_entries
from dshrig.replay.events import Collected, Event, Finished, Stopped
from dshrig.replay.model import Checked, Requirement, SuiteReport
from dshrig.storage.cache import cache_file
from dshrig.storage.scratch import scratch

SUITES = Path(dshrig_conformance.__file__).parent
_MAX_SECONDS = 900
# Each would change what the suite's assertions do, or how its failures read.
_DROPPED = ("PYTEST_", "HYPOTHESIS_", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PY_COLORS", "FORCE_COLOR")


@dataclass(frozen=True, kw_only=True)
class Suite:
    # Holds the requirements, and the conftest.py that gives them their fixtures and options.
    folder: Path
    subject: str = ""
    # What `dsh_host` runs on, in place of the stand-in.
    host: Host | None = None
    # Processes that share out the suite's files, each with session fixtures of its own.
    workers: int = 1
    # For pytest, each as `--option=value`.
    options: tuple[str, ...] = ()
    # What the user types to run it.
    command: tuple[str, ...] = ()
    # A failure in the second tier fails the run too.
    strict: bool = False


def list_requirements(suite: Suite, only: Sequence[str] = ()) -> list[Requirement]:
    collected, _, problem = _run_pytest(suite, only, "--collect-only")
    if problem:
        raise Unavailable(problem)
    return [one for one in collected.requirements if one.id in collected.selected]


def run_suite(
    suite: Suite, only: Sequence[str] = (), expected_failures: Mapping[str, int] | None = None
) -> SuiteReport:
    """`expected_failures` is what `read_baseline` returns."""
    started = time.monotonic()
    listed = expected_failures or {}
    collected, finished, problem = _run_pytest(suite, only)
    results = []
    for requirement in collected.requirements:
        if planned := collected.selected.count(requirement.id):
            one = _merge(requirement, [test for test in finished if test.id == requirement.id], planned)
            tolerated = one.result == "fail" and one.id.lower() in listed
            repeat = typed([*suite.command, "--only", one.id])
            results.append(replace(one, tolerated=tolerated, repeat=repeat))
    if not problem and all(one.result == "skip" for one in results):
        problem = "Nothing was checked, as every requirement was skipped."
    return SuiteReport(
        suite=suite.folder.name,
        subject=suite.subject,
        requirements=tuple(results),
        strict=suite.strict,
        bad_entries=bad_entries(listed, collected.requirements, results),
        problem=problem,
        seconds=round(time.monotonic() - started, 3),
    )


def _run_pytest(
    suite: Suite, only: Sequence[str], *extra: str
) -> tuple[Collected, list[Checked], str | None]:
    with scratch("suite") as folder, ThreadPoolExecutor(suite.workers) as pool:
        argv = [*_pytest(suite, folder), *(f"--suite-only={one}" for one in only), *suite.options, *extra]
        if suite.host:
            (folder / "host").write_bytes(pickle.dumps(suite.host))
            argv.append(f"--suite-host={folder / 'host'}")
        logs = [folder / f"events-{number}.jsonl" for number in range(suite.workers)]
        runs = list(pool.map(lambda log: _run_worker(argv, log), logs))
    events = [event for told, _ in runs for event in told]
    ending = next((ending for _, ending in runs if ending), "pytest ended early")

    stop = next((event for event in events if isinstance(event, Stopped)), None)
    if stop and stop.is_bad_input:
        raise InputError(stop.reason)
    collected = events[0] if events else None
    if not isinstance(collected, Collected):
        raise Unavailable(stop.reason if stop else f"The suite did not start: {ending}. Reinstall dshrig.")
    finished = [event.test for event in events if isinstance(event, Finished)]
    unfinished = Counter(collected.selected) - Counter(test.id for test in finished)
    if stop or extra or not unfinished:
        return collected, finished, stop.reason if stop else None
    return collected, finished, f"The suite stopped at {next(iter(unfinished))}: {ending}."


def _run_worker(argv: list[str], log: Path) -> tuple[list[Event], str | None]:
    """What it told, and how it ended if that was not as pytest does after a whole run."""
    log.touch()
    ending = None
    try:
        ended = run(
            [*argv, f"--suite-events={log}"],
            cwd=Path.cwd(),
            env=_environment(log.parent),
            timeout=_MAX_SECONDS,
        )
        if ended.returncode not in (0, 1) or ended.stderr:
            last_line = (ended.stderr.strip() or ended.stdout.strip()).rpartition("\n")[2]
            ending = f"pytest ended with status {ended.returncode}: {last_line}"
    except subprocess.TimeoutExpired:
        ending = f"it was stopped after {_MAX_SECONDS} seconds"
    # A process that was killed may have left half a line.
    return msgspec.json.Decoder(Event).decode_lines(log.read_bytes().rpartition(b"\n")[0]), ending


def _pytest(suite: Suite, folder: Path) -> list[str]:
    settings = folder / "pytest.ini"
    settings.touch()
    return [
        *(sys.executable, "-P", "-X", f"pycache_prefix={cache_file('bytecode')}", "-m", worker.__name__),
        *("-p", "no:cacheprovider", "-p", "dshrig.testing.plugin", "-p", "dshrig.replay.recorder"),
        *(f"--config-file={settings}", f"--rootdir={suite.folder}", f"--confcutdir={suite.folder.parent}"),
        # Formatting a traceback takes longer than most requirements, and none is shown.
        *("--import-mode=importlib", "--tb=no", "--quiet", str(suite.folder)),
    ]


def _environment(folder: Path) -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)},
        # So that nothing is left behind even if the process is killed.
        **dict.fromkeys((*TEMPS, "HYPOTHESIS_STORAGE_DIRECTORY"), str(folder)),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


def _merge(requirement: Requirement, tests: list[Checked], planned: int) -> Checked:
    """A parametrised requirement holds only if each of its cases was seen to."""
    cases = tests.copy()
    if len(tests) < planned:
        cases.append(Checked(**asdict(requirement), result="skip", message="The run ended before it."))
    worst = min(cases, key=lambda case: ("fail", "skip", "pass").index(case.result))
    observed = worst.observed
    if planned > 1 and any(test.observed for test in tests):
        observed = {"cases": [test.observed for test in tests]}
    return replace(worst, observed=observed, seconds=round(sum(test.seconds for test in tests), 3))
