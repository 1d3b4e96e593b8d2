"""Observations on disk, under the digest of all that went into their trial."""

import os
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path

import msgspec

from dshrig.checks.case import Boot
from dshrig.gate.evidence import Evidence, Trial
from dshrig.plugins.plugin import Plugin
from dshrig.process.bounds import bounds_for
from dshrig.process.environment import throwaway_environment
from dshrig.reports.files import write_atomically
from dshrig.storage.cache import cache_errors, cache_file, remove_old_files
from dshrig.storage.identity import checksum, code_digest, digest
from dshrig.tools import toolchain
from dshrig.trial.confinement import tier
from dshrig.trial.observation import Observation
from dshrig.trial.setup import Setup, files_of

FORMAT = 1
RERUN_VARIABLE = "DSHRIG_RERUN"


class Store:
    def __init__(self, *, rerun: bool) -> None:
        self._rerun = rerun or bool(os.environ.get(RERUN_VARIABLE))
        self._folder = cache_file(f"evidence-{FORMAT}")
        self._content_of = cache(_content)
        self._code = code_digest()
        self._paths: dict[Trial, Path] = {}
        self.recalled: set[Trial] = set()

    def recall(self, trial: Trial, setup: Setup) -> Observation | None:
        nowhere = Path()
        machine = (sys.platform, toolchain.node_version(), throwaway_environment(nowhere, nowhere, nowhere))
        limits = (tier(setup.sandbox), bounds_for(nowhere), setup.stall_seconds)
        stages = [(stage.name, stage.settings) for stage in setup.stages]
        plugins = [(self._content_of(one), one in trial.patient_with) for one in trial.plugins]
        rest = (trial.side.key, setup.disabled_rows, trial.exemptions, trial.placeholders, trial.attempt)
        self._paths[trial] = (
            self._folder / f"{digest(self._code, machine, limits, stages, plugins, rest)}.json"
        )
        try:
            seen = (
                None
                if self._rerun
                else msgspec.json.decode(self._paths[trial].read_bytes(), type=Observation)
            )
        except (OSError, msgspec.DecodeError):
            return None
        self.recalled |= {trial} if seen else set()
        return seen

    def keep(self, evidence: Evidence, unsure: Collection[Plugin]) -> None:
        """A trial of a plugin whose verdict is not sure is forgotten, and so is what was kept of it."""
        with cache_errors():
            for trial in self._paths.keys() & evidence.boots.keys():
                path, boot = self._paths[trial], evidence.boots[trial]
                if not _is_steady(trial, boot) or any(plugin in unsure for plugin in trial.plugins):
                    path.unlink(missing_ok=True)
                elif trial not in self.recalled:
                    write_atomically(path, msgspec.json.encode(boot.seen))
        remove_old_files(self._folder, "*.json")


def _is_steady(trial: Trial, boot: Boot) -> bool:
    """A hang, a death or a failure with no plugin may be the machine's doing. A refusal is not."""
    is_refused = any(skip.incompatible not in (None, *trial.exemptions) for skip in boot.seen.skips)
    return is_refused or boot.seen.ending in ("ready", "aborted", "exited") if boot.plugins else boot.sound


def _content(plugin: Plugin) -> str:
    contents = {
        place: os.fsencode(file.readlink()) if file.is_symlink() else checksum(file)
        for place, file in files_of(plugin)
    }
    home = (plugin.home.patch, plugin.home.sections, plugin.home.exemptions)
    return digest(plugin.name, plugin.version, plugin.bundles, plugin.overlay, home, contents)
