"""An environment with nothing of the user's in it."""

import os
from pathlib import Path

# What programs need to start at all.
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT")
HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
TEMPS = ("TMPDIR", "TEMP", "TMP")


def throwaway_environment(home: Path, temp: Path, programs: Path) -> dict[str, str]:
    """`programs` comes first on its PATH."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return environment | {
        "PATH": os.pathsep.join([str(programs), environment.get("PATH", os.defpath)]),
        **dict.fromkeys(HOMES, str(home)),
        **dict.fromkeys(TEMPS, str(temp)),
        # Git gives up where it finds the system's settings and may not read them.
        "GIT_CONFIG_NOSYSTEM": "1",
    }
