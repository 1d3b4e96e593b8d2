"""Run the trials that a question needs. Nothing else in the gate boots a host."""

import json
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from threading import BoundedSemaphore

import psutil

from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.gate.evidence import Evidence, Question, Trial
from dshrig.gate.plan import Conclusion, foregone, plan, sequel
from dshrig.gate.request import Request
from dshrig.gate.store import Store
from dshrig.storage.scratch import removal_left_to
from dshrig.trial.boot import run_trial
from dshrig.trial.observation import Observation
from dshrig.trial.setup import Setup
from dshrig.trial.stage import Stage

_BOOT_MEMORY_BYTES = 600 * 2**20


class Runner:
    def __init__(self, request: Request, hidden: tuple[Path, ...], progress: Progress) -> None:
        self._request, self._hidden, self._progress = request, hidden, progress
        self.evidence, self.store = Evidence(), Store(rerun=request.rerun)
        self.booted: list[Trial] = []

    def settle(self, question: Question) -> Conclusion:
        """In rounds, so that the trials asked for do not depend on which boot was quicker."""
        with ThreadPoolExecutor() as remover:
            while isinstance(planned := plan(question, self.evidence), list):
                assert not self.evidence.boots.keys() >= set(planned), "The plan makes no progress"
                for results in parallel_map(partial(self._with_sequels, remover), planned):
                    for trial, seen in results.items():
                        self.evidence.add(trial, seen)
        return planned

    def _with_sequels(self, remover: Executor, trial: Trial) -> dict[Trial, Observation]:
        with removal_left_to(remover):
            results = {trial: self.run(trial)}
            while (following := sequel(trial, results[trial])) and following not in self.evidence.boots:
                results[trial := following] = self.run(following)
        return results

    def run(self, trial: Trial) -> Observation:
        setup = self._setup(trial)
        if seen := foregone(trial) or self.store.recall(trial, setup):
            return seen
        with _room_for_boots():
            self.booted.append(trial)
            what = trial.plugins[0].name if len(trial.plugins) == 1 else f"{len(trial.plugins)} plugins"
            self._progress(f"Booting DSH {setup.host.version} with {what}")
            seen = run_trial(setup)
        # Whatever the host and the plugins have said may quote the user's conversations.
        return Observation(ending=seen.ending, stages=seen.stages) if setup.conversations else seen

    def _setup(self, trial: Trial) -> Setup:
        side, visit = trial.side, trial.visit
        return Setup(
            host=side.host,
            app=side.app,
            plugins=trial.plugins,
            conversations=visit.conversations if visit else (),
            disabled_rows=tuple(row.id for row in side.control.disabled),
            exemptions=trial.exemptions,
            placeholders=trial.placeholders,
            patient_with=trial.patient_with,
            # A plugin may be developed inside the checkout that it runs on.
            hidden=tuple(folder for folder in self._hidden if not folder.is_relative_to(side.host.root)),
            stages=(
                Stage(name=visit.name, order=0, module=visit.module, settings=json.loads(visit.settings)),
            )
            if visit
            else side.stages_for(trial.plugins),
            sandbox=self._request.sandbox,
            stall_seconds=self._request.timeout,
        )


@cache
def _room_for_boots() -> BoundedSemaphore:
    """More than there are cores, since a trial also waits: for timers, and for calls that need a network."""
    room = min((psutil.cpu_count() or 1) * 3 // 2, psutil.virtual_memory().available // _BOOT_MEMORY_BYTES)
    return BoundedSemaphore(max(1, room))
