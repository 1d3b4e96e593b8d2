"""Run one trial."""

import contextlib
import io
import json
import subprocess
from pathlib import Path
from typing import cast, get_args

import msgspec
from msgspec.structs import replace

from dshrig.base.errors import Unavailable
from dshrig.hosts.host import Host
from dshrig.hosts.store import DERIVED
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.resolve import package_file
from dshrig.plugins.plugin import HOME, Plugin
from dshrig.process.bounds import bounds_for
from dshrig.process.launch import KernelTier
from dshrig.process.tree import ProcessTree
from dshrig.storage.cache import cache_entry
from dshrig.storage.scratch import scratch
from dshrig.trial.app import WEB
from dshrig.trial.confinement import Call, Reach, confine, denials, origin_of, tier
from dshrig.trial.imports import ImportChecker
from dshrig.trial.limits import Supply
from dshrig.trial.observation import Observation, Skip
from dshrig.trial.output import OutputReader, skips_in
from dshrig.trial.setup import PLACEHOLDER_KEY, Setup, TrialHome, placeholder, write_profile

PROBE = Path(__file__).resolve().parent / "probe"
# The probe ends a boot that stands still. This ends one that keeps moving and never arrives.
_STALLS_PER_BOOT = 12
_MIN_BOOT_SECONDS = 120
# Once a basic stage has failed among this many, the rest would take long, and all are tried again anyway.
_CROWD = 5


class Blocked(msgspec.Struct, tag=True):
    """The watchdog's event: where the host's thread was when it stopped answering."""

    stack: list[Call]


class Began(msgspec.Struct, tag=True):
    stage: str


def run_trial(setup: Setup) -> Observation:
    with scratch("trial") as folder:
        home = TrialHome(folder, setup.app)
        events = folder / "events.jsonl"
        supply = Supply(folder)
        try:
            home.create()
            write_profile(setup, home.profile)
            events.touch()
            output, exceeded = _boot(setup, home, events)
        except OSError as error:
            supply.require_enough(str(error))
            raise
        seen = _read_events(events, home.profile, exceeded == "time")
        if exceeded and exceeded != "time":
            # What it had sent by then would pass a plugin that was only quicker than the count.
            seen = Observation(ending="vanished", during=seen.during)
        skips = skips_in(output)
        died = seen.ending == "vanished" and not exceeded and not any(map(setup.turns_away, skips))
        supply.require_enough(output + msgspec.json.encode(seen).decode(), died=died)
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
        given = {
            plugin: frozenset(name for owner, name in setup.placeholders if owner == plugin)
            for plugin, _ in setup.placeholders
        }
        seen = replace(
            seen, placeholders=given, rows=rows, skips=skips, denials=tuple(denials(home)), output=output
        )
        return _without_paths(seen, setup.host, home)


def cordis_entry(host: Host) -> Path:
    cordis = host.packages.get("@deepseek-ai/cordis")
    entry = cordis and package_file(cordis.directory, read_manifest(cordis.directory))
    if not entry:
        raise Unavailable(
            f"DSH {host.version} has no @deepseek-ai/cordis to observe it through. Reinstall it."
        )
    return entry


def _home_code(plugin: Plugin) -> list[str]:
    return [plugin.folder] if plugin.preset else [place for place in plugin.files if place.startswith(HOME)]


def _compile_cache(setup: Setup) -> tuple[Path, ...]:
    """The folder for the host's compiled code, where the kernel can keep plugins from writing to it."""
    if tier(setup.sandbox) not in get_args(KernelTier):
        return ()
    return (cache_entry(f"{DERIVED}/{setup.host.fingerprint}/compiled", lambda folder: None),)


def _boot(setup: Setup, home: TrialHome, events: Path) -> tuple[str, str | None]:
    """What the host printed, and the limit that ended it."""
    stages, compiled = setup.stages, _compile_cache(setup)
    # Other trials run what is in it, so no boot with a plugin may write there.
    filled = () if setup.plugins else compiled
    settings = {
        "events": str(events),
        "profile": str(home.profile),
        "homeCode": sorted({place for plugin in setup.plugins for place in _home_code(plugin)}),
        "endsByItself": setup.app != WEB,
        "cordis": str(cordis_entry(setup.host)),
        "stallMs": setup.stall_seconds * 1000,
        "patientWith": [plugin.folder for plugin in setup.patient_with],
        "compileCache": {"folder": str(compiled[0]), "fills": bool(filled)} if compiled else None,
        "stages": [
            {
                "name": stage.name,
                "module": stage.module.as_uri(),
                "settings": stage.settings,
                "isLastIfFailed": stage.is_basic and len(setup.plugins) >= _CROWD,
            }
            for stage in stages
        ],
    }
    settings_file = home.root / "probe.json"
    settings_file.write_text(json.dumps(settings), "utf-8")
    needed = [path for stage in stages for path in (stage.module.parent, *stage.readable)]
    reach = Reach(readable=(*needed, *(() if filled else compiled)), writable=filled, hidden=setup.hidden)
    node, jail = confine(setup.host, home, reach, setup.sandbox)
    command = [*node, "--import", (PROBE / "main.mjs").as_uri(), str(setup.host.entry), *home.arguments]
    made_up = {name: placeholder(name) for _, name in setup.placeholders} | PLACEHOLDER_KEY
    bounds = bounds_for(home.root)
    with ProcessTree(
        command,
        cwd=home.work,
        env=made_up | home.environment() | {"DSHRIG_PROBE": str(settings_file)},
        # An app that serves its standard input ends when that does.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        jail=jail,
        bounds=bounds,
    ) as tree:

        def end_if_refused(skip: Skip) -> None:
            # The boot is made again with the plugin let through, so only further refusals matter in this one.
            if setup.turns_away(skip) and not setup.shares_a_package:
                tree.end()

        reader = OutputReader(cast(io.BufferedReader, tree.process.stdout), end_if_refused)
        tree.wait(max(_MIN_BOOT_SECONDS, setup.stall_seconds * _STALLS_PER_BOOT))
        tree.end()
        reader.join(setup.stall_seconds)
    ended = ""
    if tree.exceeded and tree.exceeded != "time":
        ended = f"dshrig: the trial took {bounds.passed(tree.exceeded)}\n"
    return ended + reader.text(), tree.exceeded


def _read_events(events: Path, profile: Path, timed_out: bool) -> Observation:
    during = None
    # A line that cannot be read was cut short by the host's death.
    with events.open("rb") as file, contextlib.suppress(msgspec.DecodeError):
        for line in file:
            match msgspec.json.decode(line, type=Observation | Blocked | Began):
                case Observation() as seen:
                    return seen
                case Blocked(stack):
                    return Observation(ending="blocked", ended_by=origin_of(stack, profile), during=during)
                case Began(stage):
                    during = stage
    return Observation(ending="stalled" if timed_out else "vanished", during=during)


def _without_paths(seen: Observation, host: Host, home: TrialHome) -> Observation:
    """The trial's folders differ from run to run, and would make equal messages unequal."""
    text = msgspec.json.encode(seen)
    for spelling, label in home.labels(host):
        text = text.replace(msgspec.json.encode(spelling)[1:-1], label.encode())
    return msgspec.json.decode(text, type=Observation)
