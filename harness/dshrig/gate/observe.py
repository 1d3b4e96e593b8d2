"""Boot plugins once, to see what a first `dshrig.toml` can offer. Nothing of theirs is called."""

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.gate.bench import Bench
from dshrig.gate.privacy import private_folders, private_setup
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS
from dshrig.gate.sighting import Sightings
from dshrig.gate.survey import survey
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.sources import Source
from dshrig.storage.scratch import scratch
from dshrig.trial.boot import run_trial
from dshrig.trial.control import control_of


def observe(
    sources: list[Source], spec: str, allow_scripts: tuple[str, ...], sandbox: bool, progress: Progress
) -> Sightings:
    host = obtain(spec, progress)
    control = control_of(host, progress, sandbox)
    setup = private_setup(host, control, private_folders(None, sources, ()), DEFAULT_TIMEOUT_SECONDS, sandbox)
    with scratch("plugins") as workspace:
        subjects = install(sources, workspace, allow_scripts, progress, sandbox)
        for subject in subjects:
            if isinstance(subject, Unprepared):
                raise Unavailable(f"{subject.name} could not be prepared. {subject.reason}")
        plugins = tuple(subject for subject in subjects if isinstance(subject, Plugin))
        progress(f"Booting DSH {host.version}")
        seen = survey(Bench(host, control, plugins, setup, run_trial))
    return {plugin: seen[plugin] for plugin in plugins}
