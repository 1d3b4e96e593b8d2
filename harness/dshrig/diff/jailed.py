"""Run a probe on a host's code, as confined as a trial."""

import subprocess
from pathlib import Path

from dshrig import toolchain
from dshrig.hosts.host import Host
from dshrig.process import tree
from dshrig.process.jail import Jail
from dshrig.trial.output import last_words
from dshrig.trial.setup import TrialHome

PROBE = Path(__file__).resolve().parent / "probe"
_SECONDS = 180
# Nearly all that a host allocates while loading stays, so early collections are wasted.
_FEWER_COLLECTIONS = "--min-semi-space-size=64"
# With no key at all, some hosts leave out what needs a model.
_PLACEHOLDER_KEY = {"DEEPSEEK_API_KEY": "dshrig-placeholder"}


def run_node(host: Host, home: TrialHome, *arguments: str | Path) -> str:
    """Returns its last words, for when it left no result."""
    node = toolchain.node()
    try:
        result = tree.run(
            [node, _FEWER_COLLECTIONS, *arguments],
            cwd=home.work,
            env=home.environment() | _PLACEHOLDER_KEY,
            timeout=_SECONDS,
            jail=Jail(writable=(home.root,), readable=(host.root, node.parent, PROBE)),
        )
    except subprocess.TimeoutExpired:
        return f"it had not finished after {_SECONDS} s"
    return without_paths(last_words(result.stderr), host, home)


def without_paths(text: str, host: Host, home: TrialHome) -> str:
    for folder, label in ((home.root, "<trial>"), (host.root, "<host>")):
        text = text.replace(folder.as_uri(), label).replace(str(folder), label)
    return text
