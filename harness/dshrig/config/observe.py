"""Boot plugins once, to see what a first `dshrig.toml` can offer. Nothing of theirs is called."""

from pathlib import Path

from dshrig.errors import Unavailable
from dshrig.gate.bench import Bench
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS
from dshrig.gate.sighting import Sightings
from dshrig.gate.survey import survey
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.sources import Source
from dshrig.plugins.user_profile import dsh_home
from dshrig.progress import Progress
from dshrig.scratch import scratch
from dshrig.trial.boot import run_trial
from dshrig.trial.control import control_of
from dshrig.trial.setup import Setup


def observe(
    sources: list[Source], spec: str, allow_scripts: tuple[str, ...], progress: Progress
) -> Sightings:
    host = obtain(spec, progress)
    control = control_of(host, progress)
    private = [dsh_home().absolute(), *(Path(src.location) for src in sources if src.kind == "directory")]
    setup = Setup(
        host=host,
        disabled_rows=tuple(row.id for row in control.disabled),
        hidden=tuple(path for path in private if path.parent != path and not path.is_relative_to(host.root)),
        stall_seconds=DEFAULT_TIMEOUT_SECONDS,
    )
    with scratch("plugins") as workspace:
        subjects = install(sources, workspace, allow_scripts, progress)
        for subject in subjects:
            if isinstance(subject, Unprepared):
                raise Unavailable(f"{subject.name} could not be prepared. {subject.reason}")
        plugins = tuple(subject for subject in subjects if isinstance(subject, Plugin))
        progress(f"Booting DSH {host.version}")
        seen = survey(Bench(host, control, plugins, setup, run_trial))
    return {plugin: seen[plugin] for plugin in plugins}
