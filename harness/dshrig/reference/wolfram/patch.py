"""The patch that runs a kernel in a DSH profile with no bundle, by fixed paths."""

import sys
from pathlib import Path

import yaml

from dshrig.reference.wolfram.launch import PYTHON_MODULE, Launch

_ROW = Path(__file__).resolve().with_name("row.mjs")
_FORMAT = 1
# Nothing of the user's goes in a comment, where a line break would make it YAML.
_HEADER = """\
# A Wolfram kernel under the dshrig supervisor. Add this to a profile's cordis.patch.yml.
#
# What enforces the policy: the row below, which runs dshrig's Wolfram plugin.
# It asks for approval or denies as `policy` says, and asks for any tool not listed there.
# Where nobody can be asked, the call is refused. The same row mounts the MCP client, so
# disabling it removes the tools too. An mcp-client row of your own has no such policy.
# Approved code runs with your rights: there is no sandbox.
#
# Print it again after moving dshrig, Python or Wolfram.
"""


class _Dumper(yaml.SafeDumper):
    """Quotes all but plain words: to DSH `1e3` is a number, and PyYAML would leave it bare."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_word = text.isidentifier() and text.isascii()
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if is_word else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def patch_text(launch: Launch) -> str:
    """ASCII only, so that no console or redirection can change a path by recoding it."""
    row = {
        "id": f"dshrig-{launch.client['serverName']}",
        "name": _ROW.as_uri(),
        "config": {
            "format": _FORMAT,
            "client": launch.client,
            "reclaim": [*PYTHON_MODULE, "dshrig", "reclaim", "--state-dir", str(launch.state_dir)],
            "policy": launch.policy,
        },
    }
    entries = [{"insert": [row]}]
    return _HEADER + yaml.dump(entries, Dumper=_Dumper, sort_keys=False, width=sys.maxsize)
