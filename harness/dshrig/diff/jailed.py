"""Run a probe on a host's code, as confined as a trial."""

import subprocess
from pathlib import Path

from dshrig.hosts.host import Host
from dshrig.process import tree
from dshrig.trial.confinement import Reach, confine
from dshrig.trial.output import last_words
from dshrig.trial.setup import PLACEHOLDER_KEY, TrialHome

PROBE = Path(__file__).resolve().parent / "probe"
_SECONDS = 180


def run_node(host: Host, home: TrialHome, *arguments: str | Path) -> str:
    """Returns its last words, for when it left no result."""
    node, jail = confine(host, home, Reach())
    try:
        result = tree.run(
            [*node, *arguments],
            cwd=home.work,
            env=home.environment() | PLACEHOLDER_KEY,
            timeout=_SECONDS,
            jail=jail,
        )
    except subprocess.TimeoutExpired:
        return f"it had not finished after {_SECONDS} s"
    return without_paths(last_words(result.stderr), host, home)


def without_paths(text: str, host: Host, home: TrialHome) -> str:
    for spelling, label in home.labels(host):
        text = text.replace(spelling, label)
    return text
