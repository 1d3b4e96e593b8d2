"""Run a probe on a host's code, as confined as a trial."""

import subprocess
from pathlib import Path

from dshrig import toolchain
from dshrig.hosts.host import Host
from dshrig.process import tree
from dshrig.process.jail import Jail
from dshrig.trial.control import INTERNALS
from dshrig.trial.output import last_words
from dshrig.trial.setup import PLACEHOLDER_KEY, TrialHome, node_for_host

PROBE = Path(__file__).resolve().parent / "probe"
_SECONDS = 180


def run_node(host: Host, home: TrialHome, *arguments: str | Path) -> str:
    """Returns its last words, for when it left no result."""
    try:
        result = tree.run(
            [*node_for_host(), *arguments],
            cwd=home.work,
            env=home.environment() | PLACEHOLDER_KEY,
            timeout=_SECONDS,
            jail=Jail(writable=(home.root,), readable=(host.root, toolchain.node().parent, PROBE, INTERNALS)),
        )
    except subprocess.TimeoutExpired:
        return f"it had not finished after {_SECONDS} s"
    return without_paths(last_words(result.stderr), host, home)


def without_paths(text: str, host: Host, home: TrialHome) -> str:
    for spelling, label in home.labels(host):
        text = text.replace(spelling, label)
    return text
