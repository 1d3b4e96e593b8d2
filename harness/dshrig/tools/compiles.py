"""Ask V8 whether code compiles. None of it runs."""

import json
import os
import subprocess

from dshrig.base.errors import Unavailable
from dshrig.tools import toolchain

_ASK = """
const compilers = { module: (code) => new vm.SourceTextModule(code), script: vm.compileFunction }
const goals = (code) => Object.keys(compilers).filter((goal) => {
  try { return compilers[goal](code) } catch { return false }
})
const { json } = require('node:stream/consumers')
json(process.stdin).then((codes) => console.log(JSON.stringify(codes.map(goals))))
"""


def goals(codes: list[str]) -> list[list[str]]:
    """For each, which of `module` and `script` it compiles as."""
    if not codes:
        return []
    done = subprocess.run(
        [toolchain.node(), "--experimental-vm-modules", "--no-warnings", "-e", _ASK],
        input=json.dumps(codes).encode(),
        env={**os.environ, "NODE_OPTIONS": ""},
        capture_output=True,
        check=False,
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()[-400:] or f"exit code {done.returncode}"
        raise Unavailable(f"Node could not check the syntax of a plugin's scripts: {reason}")
    found: list[list[str]] = json.loads(done.stdout)
    return found
