"""200 shutdowns of the reference supervisor under CPU load. Run `python -m benchmarks.shutdowns`."""

import itertools
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from dshrig.process.tree import ProcessTree
from dshrig_conformance.supervisor.client import EVALUATION, Client
from dshrig_conformance.supervisor.commands import commands_from
from dshrig_conformance.supervisor.rig import STUBBORN, Rig, stop_ignoring_signals
from dshrig_conformance.supervisor.triggers import TRIGGERS

SHUTDOWNS = 200
AT_ONCE = 4
GRACES_MS = (0, 50, 200, 1000, 1999)
ENDINGS = (*TRIGGERS, "client-death", "crash", "kill-and-reclaim")
KERNELS = ((), STUBBORN, ("busy",), ("stops-reading",), ("slow-exit",), ("busy", "exits-mid-evaluation"))
DESCENDANTS = ("grandchildren", "escapees", "holds-stdout")


class Case(NamedTuple):
    ending: str
    behaviours: tuple[str, ...]
    grace_ms: int


def cases() -> Iterator[Case]:
    chance = random.Random(0)
    for ending in itertools.islice(itertools.cycle(ENDINGS), SHUTDOWNS):
        needs = {"crash": ("crash",), "client-death": ("large-replies", *STUBBORN)}
        kernel = needs.get(ending, chance.choice(KERNELS))
        descendants = chance.sample(DESCENDANTS, chance.randint(0, len(DESCENDANTS)))
        yield Case(ending, (*kernel, *descendants), chance.choice(GRACES_MS))


def shut_down(case: Case) -> Counter[str]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Rig(commands_from(None, None), Path(folder))) as rig,
    ):
        rig.install(*case.behaviours)
        client = rig.supervise(case.grace_ms)
        bystander = rig.bystander()
        _end(rig, client, case.ending)
        try:
            hung, survivors = 0, client.survivors()
        except pytest.fail.Exception:
            hung, survivors = 1, client.living()
        harmed = len(bystander.tree) - len(bystander.living())
    if hung or survivors or harmed:
        print(f"{case}: hung {hung}, survivors {survivors}, bystanders harmed {harmed}", flush=True)
    return Counter(
        {
            "supervised processes": len(client.tree),
            "survivors": len(survivors),
            "supervisors that hung": hung,
            "bystander processes": len(bystander.tree),
            "bystanders harmed": harmed,
        }
    )


def _end(rig: Rig, client: Client, ending: str) -> None:
    if ending == "client-death":
        client.hang_up(EVALUATION)
        return
    client.send(EVALUATION)
    if ending == "kill-and-reclaim":
        rig.kill_supervisor(client)
        rig.reclaim()
    elif ending != "crash":
        TRIGGERS[ending](client)


@contextmanager
def cpu_load() -> Iterator[None]:
    """Two spinning processes a core, with a lower priority so that the machine stays usable."""
    priority = 5
    if sys.platform == "win32":
        priority = psutil.BELOW_NORMAL_PRIORITY_CLASS
    with ExitStack() as stack:
        for _ in range(2 * (os.cpu_count() or 1)):
            spinner = ProcessTree([sys.executable, "-c", "while True: pass"], cwd=Path.cwd(), env=os.environ)
            stack.enter_context(spinner).program().nice(priority)
        yield


def main() -> None:
    stop_ignoring_signals()
    started = time.monotonic()
    totals: Counter[str] = Counter()
    with cpu_load(), ThreadPoolExecutor(AT_ONCE) as pool:
        for counts in pool.map(shut_down, cases()):
            totals.update(counts)
        load = psutil.getloadavg()[0]
    seconds = time.monotonic() - started
    print(f"{SHUTDOWNS} shutdowns in {seconds:.0f} s, load {load:.1f} on {os.cpu_count()} cores")
    for what, count in totals.items():
        print(f"{what}: {count}")
    sys.exit(bool(totals["survivors"] or totals["supervisors that hung"] or totals["bystanders harmed"]))


if __name__ == "__main__":
    main()
