"""Run one trial."""

import contextlib
import io
import json
import subprocess
from pathlib import Path
from typing import cast
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from dshrig import toolchain
from dshrig.errors import Unavailable
from dshrig.hosts.host import Host
from dshrig.javascript.resolve import package_file
from dshrig.manifest import read_manifest
from dshrig.process.jail import Jail
from dshrig.process.memory import wait_within
from dshrig.process.tree import ProcessTree
from dshrig.scratch import scratch
from dshrig.trial.imports import ImportChecker
from dshrig.trial.limits import MEGABYTE, MEMORY_VARIABLE, memory_limit_mb, require_room
from dshrig.trial.observation import Frame, Observation, Origin, Skip
from dshrig.trial.output import OutputReader, skips_in
from dshrig.trial.setup import PLACEHOLDER_KEY, PROFILE_NAME, Setup, TrialHome, node_for_host, write_profile

PROBE = Path(__file__).resolve().parent / "probe"
# Stages import from each other, and dshrig is often installed under the home folder, which the jail hides.
_OWN_CODE = PROBE.parents[1]
# The probe ends a boot that stands still. This ends one that keeps moving and never arrives.
_STALLS_PER_BOOT = 12
_MIN_BOOT_SECONDS = 120


class _Call(msgspec.Struct):
    url: str
    line: int


class Blocked(msgspec.Struct, tag=True):
    """The watchdog's event: where the host's thread was when it stopped answering."""

    stack: list[_Call]


class Began(msgspec.Struct, tag=True):
    stage: str


def run_trial(setup: Setup) -> Observation:
    with scratch("trial") as folder:
        home = TrialHome(folder)
        events = folder / "events.jsonl"
        try:
            home.create()
            write_profile(setup, home.profile)
            events.touch()
            output, timed_out = _boot(setup, home, events)
        except OSError as error:
            require_room(folder, str(error))
            raise
        seen = _read_events(events, home.profile, timed_out)
        require_room(folder, output + msgspec.json.encode(seen).decode())
        checker = ImportChecker(setup.host, home.profile)
        rows = tuple(
            replace(
                row,
                broken_imports=tuple(checker.broken_imports(row.module)),
                imported_packages=checker.imported_packages(row.module),
            )
            if row.stage == "import"
            else row
            for row in seen.rows
        )
        return _without_paths(
            replace(seen, rows=rows, skips=skips_in(output), output=output), setup.host, home
        )


def cordis_entry(host: Host) -> Path:
    cordis = host.packages.get("@deepseek-ai/cordis")
    entry = cordis and package_file(cordis.directory, read_manifest(cordis.directory))
    if not entry:
        raise Unavailable(
            f"DSH {host.version} has no @deepseek-ai/cordis to observe it through. Reinstall it."
        )
    return entry


def _boot(setup: Setup, home: TrialHome, events: Path) -> tuple[str, bool]:
    stages = [stage for stage in setup.stages if stage.applies_to(setup.plugins)]
    settings = {
        "events": str(events),
        "profile": str(home.profile),
        "cordis": str(cordis_entry(setup.host)),
        "stallMs": setup.stall_seconds * 1000,
        "patientWith": [plugin.folder for plugin in setup.patient_with],
        "stages": [{"name": s.name, "module": s.module.as_uri(), "settings": s.settings} for s in stages],
    }
    settings_file = home.root / "probe.json"
    settings_file.write_text(json.dumps(settings), "utf-8")
    needed = [path for stage in stages for path in (stage.module.parent, *stage.readable)]
    command = [*node_for_host(), "--import", (PROBE / "main.mjs").as_uri(), str(setup.host.entry)]
    command += ["--profile", PROFILE_NAME, "--port", "0", "--no-open"]
    memory_mb = memory_limit_mb()
    with ProcessTree(
        command,
        cwd=home.work,
        env=home.environment() | PLACEHOLDER_KEY | {"DSHRIG_PROBE": str(settings_file)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        jail=Jail(
            writable=(home.root,),
            readable=(setup.host.root, toolchain.node().parent, _OWN_CODE, *needed),
            hidden=setup.hidden,
        ),
    ) as tree:

        def end_if_refused(skip: Skip) -> None:
            # The boot is made again with the plugin let through, so only further refusals matter in this one.
            if setup.turns_away(skip) and not setup.shares_a_package:
                tree.end()

        reader = OutputReader(cast(io.BufferedReader, tree.process.stdout), end_if_refused)
        seconds = max(_MIN_BOOT_SECONDS, setup.stall_seconds * _STALLS_PER_BOOT)
        exceeded = wait_within(tree.process, seconds, memory_mb * MEGABYTE)
        tree.end()
        reader.join(setup.stall_seconds)
    ended = f"dshrig: the trial took over {memory_mb} MB of memory, the limit that {MEMORY_VARIABLE} sets\n"
    return (ended if exceeded == "memory" else "") + reader.text(), exceeded == "time"


def _read_events(events: Path, profile: Path, timed_out: bool) -> Observation:
    during = None
    # A line that cannot be read was cut short by the host's death.
    with events.open("rb") as file, contextlib.suppress(msgspec.DecodeError):
        for line in file:
            match msgspec.json.decode(line, type=Observation | Blocked | Began):
                case Observation() as seen:
                    return seen
                case Blocked(stack):
                    return Observation(ending="blocked", ended_by=_origin(stack, profile), during=during)
                case Began(stage):
                    during = stage
    return Observation(ending="stalled" if timed_out else "vanished", during=during)


def _origin(stack: list[_Call], profile: Path) -> Origin:
    prefix = f"{unquote(profile.as_uri())}/"
    calls = [(unquote(call.url), call.line) for call in stack]
    return Origin(
        frames=tuple(Frame(url.removeprefix(prefix), line) for url, line in calls if url.startswith(prefix))
    )


def _without_paths(seen: Observation, host: Host, home: TrialHome) -> Observation:
    """The trial's folders differ from run to run, and would make equal messages unequal."""
    text = msgspec.json.encode(seen)
    for spelling, label in home.labels(host):
        text = text.replace(msgspec.json.encode(spelling)[1:-1], label.encode())
    return msgspec.json.decode(text, type=Observation)
