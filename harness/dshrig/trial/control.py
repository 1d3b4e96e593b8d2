"""Boot a host with no plugin, to learn which faults are its own."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.hosts.host import Host
from dshrig.hosts.store import DERIVED
from dshrig.storage.cache import cached_value
from dshrig.tools import toolchain
from dshrig.trial.app import WEB, App
from dshrig.trial.boot import PROBE, run_trial
from dshrig.trial.confinement import tier
from dshrig.trial.observation import Observation, Row
from dshrig.trial.output import last_words
from dshrig.trial.setup import Setup
from dshrig.trial.stage import Stage

# Disabling a row can leave others waiting for it, which the next round disables in turn.
_MAX_ROUNDS = 5
_STALL_SECONDS = 30
_STAGED_TRIES = 2
_CALIBRATION = Stage(name="calibration", order=0, module=PROBE / "calibration.mjs")
INTERNALS = PROBE.parents[1] / "internals.mjs"


class Control(msgspec.Struct, frozen=True):
    seen: Observation
    # The host's rows that had to be disabled, as they were seen to fail.
    disabled: tuple[Row, ...] = ()


class Unreadable(Unavailable):
    """The fault is dshrig's: the host is built in a way that the probe does not know."""

    def __init__(self, host: Host, cause: str) -> None:
        cause = cause.partition("\n")[0].rstrip(".")
        super().__init__(f"This dshrig cannot read DSH {host.version}: {cause}. Upgrade dshrig.")


class StageFailed(Exception):
    def __init__(self, stage: Stage, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


def control_of(host: Host, progress: Progress, sandbox: bool = True, app: App = WEB) -> Control:
    if not host.runs_profiles:
        raise Unavailable(
            f"This build of DSH {host.version} cannot run profiles. Try npm:{host.version}, if npm offers it."
        )

    return _cached(_empty(host, app, sandbox), _boot_empty, progress)


def staged_control(
    host: Host, stages: tuple[Stage, ...], progress: Progress, sandbox: bool = True, app: App = WEB
) -> Control:
    """The control, with what these stages find on the empty host."""
    plain = control_of(host, progress, sandbox, app)
    empty = tuple(
        replace(stage, settings=stage.control_settings, only_with=None)
        for stage in stages
        if stage.control_settings is not None
    )

    def boot(setup: Setup) -> Control:
        for _ in range(_STAGED_TRIES):
            seen = run_trial(replace(setup, disabled_rows=tuple(row.id for row in plain.disabled)))
            if seen.ending == "ready" and not seen.stage_failures and not seen.unreadable:
                return Control(seen, plain.disabled)
        name, cause = next(
            iter(seen.stage_failures.items()), (seen.during or empty[0].name, last_words(seen.output))
        )
        reason = f"it fails on DSH {host.version} even with no plugin: {cause}"
        if seen.unreadable:
            name = next((name for name, found in seen.stages.items() if "unreadable" in found), name)
            reason = str(Unreadable(host, seen.unreadable))
        raise StageFailed(next(stage for stage in stages if stage.name == name), reason)

    return _cached(replace(_empty(host, app, sandbox), stages=empty), boot, progress) if empty else plain


def _empty(host: Host, app: App, sandbox: bool) -> Setup:
    return Setup(host=host, app=app, sandbox=sandbox, stall_seconds=_STALL_SECONDS)


def _cached(setup: Setup, boot: Callable[[Setup], Control], progress: Progress) -> Control:
    def make() -> Control:
        progress(f"Booting DSH {setup.host.version} empty")
        return boot(setup)

    name = f"{DERIVED}/{setup.host.fingerprint}/control-{_observer_fingerprint(setup)}"
    return cached_value(name, Control, make, progress)


def _boot_empty(setup: Setup) -> Control:
    disabled: tuple[Row, ...] = ()
    for _ in range(_MAX_ROUNDS):
        seen = _calibrated(setup, disabled)
        faulty = tuple(row for row in seen.rows if row.state in ("failed", "pending"))
        if seen.ending == "ready" and not faulty:
            break
        if not (faulty and seen.settled):
            seen = _calibrated(setup, disabled)
            break
        disabled += faulty
    services = seen.services
    if seen.ending == "ready" and "tools" in services and all(row.state != "failed" for row in seen.rows):
        return Control(seen, disabled)
    faults = [*seen.crashes, *(row.fault for row in (*disabled, *seen.rows) if row.fault)]
    cause = faults[0].message.partition("\n")[0] if faults else last_words(seen.output)
    raise Unavailable(
        f"DSH {setup.host.version} does not boot even with no plugin: {cause.rstrip('.')}. "
        "Reinstall or rebuild it, or name another host."
    )


def _calibrated(setup: Setup, disabled: tuple[Row, ...]) -> Observation:
    seen = run_trial(replace(setup, disabled_rows=tuple(row.id for row in disabled), stages=(_CALIBRATION,)))
    if seen.unreadable:
        raise Unreadable(setup.host, seen.unreadable)
    return msgspec.structs.replace(seen, stages={})


def _observer_fingerprint(setup: Setup) -> str:
    """A control is only comparable with trials that were observed in the same way."""
    settings = [stage.settings for stage in setup.stages]
    digest = hashlib.sha256(
        repr((toolchain.node_version(), tier(setup.sandbox), setup.app, settings)).encode()
    )
    folders = [Path(__file__).parent, *(stage.module.parent for stage in setup.stages)]
    for path in (INTERNALS, *sorted(path for folder in folders for path in folder.rglob("*"))):
        if path.suffix in (".py", ".mjs"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
