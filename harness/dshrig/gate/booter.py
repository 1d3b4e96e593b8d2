"""Share the machine among the boots of a run."""

from threading import BoundedSemaphore

import psutil

from dshrig.base.progress import Progress
from dshrig.trial.boot import run_trial
from dshrig.trial.observation import Observation
from dshrig.trial.setup import Setup

_BOOT_MEMORY_BYTES = 600 * 2**20


class Booter:
    """Counts the boots, and runs no more at once than the machine has room for."""

    def __init__(self, progress: Progress) -> None:
        room = min(psutil.cpu_count() or 1, psutil.virtual_memory().available // _BOOT_MEMORY_BYTES)
        self._slots = BoundedSemaphore(max(1, room))
        self._progress = progress
        self.setups: list[Setup] = []

    def __call__(self, setup: Setup) -> Observation:
        with self._slots:
            self.setups.append(setup)
            what = setup.plugins[0].name if len(setup.plugins) == 1 else f"{len(setup.plugins)} plugins"
            self._progress(f"Booting DSH {setup.host.version} with {what}")
            return run_trial(setup)
