"""An environment with nothing of the user's in it."""

import os
from pathlib import Path

# What programs need to start at all.
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT")


def throwaway_environment(home: Path, temp: Path, programs: Path) -> dict[str, str]:
    """`programs` comes first on its PATH."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return environment | {
        "PATH": os.pathsep.join([str(programs), environment.get("PATH", os.defpath)]),
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp)),
        # Git gives up where it finds the system's settings and may not read them.
        "GIT_CONFIG_NOSYSTEM": "1",
    }
