"""What the operator may set, in the row's config or else the host's environment.

A value that cannot be used gives the default.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dshrig.seams.basics import Json

DISTRO_NAME = re.compile(r"[A-Za-z0-9._-]+")
_VARIABLES = {
    "distro": "DSH_WSL_DISTRO",
    "timeoutMs": "DSH_WSL_TIMEOUT_MS",
    "maxTimeoutMs": "DSH_WSL_MAX_TIMEOUT_MS",
    "maxOutputBytes": "DSH_WSL_MAX_OUTPUT_BYTES",
    "workdir": "DSH_WSL_WORKDIR",
    "dangerous": "DSH_WSL_DANGEROUS",
    "launcher": "DSH_WSL_LAUNCHER",
}
_TIMEOUTS_MS = range(100, 2**31)
_WINDOWS_BYTES = range(1024, 8 * 2**20 + 1)


@dataclass(frozen=True, kw_only=True)
class Settings:
    launcher: str
    distro: str | None
    timeout_ms: int
    max_timeout_ms: int
    max_output_bytes: int
    # None stands for the calling session's folder.
    workdir: str | None
    asks_a_person: bool
    warnings: list[str]


def read_settings(environ: Mapping[str, str], config: Mapping[str, Json] | None = None) -> Settings:
    given = {key: value for key, value in (config or {}).items() if value is not None}
    warnings = [
        f"wsl: there is no setting {key!r}. Choose from {', '.join(_VARIABLES)}."
        for key in given
        if key not in _VARIABLES
    ]

    def text(name: str) -> str:
        return str(given.get(name, environ.get(_VARIABLES[name], ""))).strip()

    def checked(name: str, pattern: str, expected: str, allowed: range | None = None) -> str | None:
        value = text(name)
        if re.fullmatch(pattern, value) and (allowed is None or int(value) in allowed):
            return value
        if value:
            source = name if name in given else _VARIABLES[name]
            warnings.append(f"wsl: {source}={value!r} is ignored. Set it to {expected}.")
        return None

    def number(name: str, allowed: range, default: int) -> int:
        expected = f"a whole number from {allowed[0]} to {allowed[-1]}"
        return int(checked(name, "[0-9]{1,20}", expected, allowed) or default)

    max_timeout_ms = number("maxTimeoutMs", _TIMEOUTS_MS, 86_400_000)
    workdir = text("workdir")
    decider = checked("dangerous", "(?i)ask|model", "ask or model") or "ask"
    return Settings(
        launcher=text("launcher") or "wsl.exe",
        distro=checked("distro", DISTRO_NAME.pattern, "a name that `wsl.exe -l` lists"),
        timeout_ms=min(number("timeoutMs", _TIMEOUTS_MS, 600_000), max_timeout_ms),
        max_timeout_ms=max_timeout_ms,
        max_output_bytes=number("maxOutputBytes", _WINDOWS_BYTES, 65_536),
        workdir={"": "~", "home": "~", "session": None}.get(workdir.lower(), workdir),
        asks_a_person=decider.lower() == "ask",
        warnings=warnings,
    )
