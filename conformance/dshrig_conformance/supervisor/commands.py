"""The supervisor under test and its reclaim command."""

import sys
from dataclasses import dataclass
from pathlib import PurePath

from dshrig_conformance.template import Template, parse_template

_MODULE = "dshrig.reference.wolfram.supervisor"
_PYTHON = (sys.executable, "-P", "-m")
_STATE = ("--state-dir", "{state_dir}")
_SUPERVISE = Template("--command", (*_PYTHON, _MODULE, "--grace-ms", "{grace_ms}", *_STATE, "--"))
_RECLAIM = Template("--reclaim-command", (*_PYTHON, "dshrig", "reclaim", *_STATE))


@dataclass(frozen=True)
class Commands:
    supervise: Template
    reclaim: Template | None


def commands_from(supervise: str | None, reclaim: str | None) -> Commands:
    template = _SUPERVISE
    if supervise is not None:
        template = parse_template("--command", supervise, ("grace_ms", "state_dir"))
    if reclaim is not None:
        return Commands(template, parse_template("--reclaim-command", reclaim, ("state_dir",)))
    return Commands(template, _RECLAIM if _is_reference(template) else None)


def _is_reference(template: Template) -> bool:
    """It may stand behind a wrapper, as in `uv run dshrig-supervise`."""
    names = {PurePath(word).name.lower().removesuffix(".exe") for word in template.words}
    return bool(names & {"dshrig-supervise", _MODULE})
