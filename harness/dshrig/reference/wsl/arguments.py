"""The model's arguments, checked. The host checks none of them against the schema."""

import json
import math
import re
from dataclasses import dataclass

from dshrig.base.errors import InputError
from dshrig.reference.wsl.settings import DISTRO_NAME, Settings
from dshrig.seams.basics import Json

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NOT_FOR_BASH = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, kw_only=True)
class Request:
    command: str
    workdir: str | None
    timeout_ms: int | None
    distro: str | None
    env: dict[str, str]
    stdin: str | None
    in_background: bool
    allows_dangerous: bool
    translates_paths: bool


def read_request(arguments: dict[str, Json], settings: Settings) -> Request:
    command = required_text(arguments, "command")
    required_text(arguments, "description")
    if not isinstance(arguments.get("stdin", ""), str):
        raise InputError("stdin must be a string")
    in_background = _flag(arguments, "runInBackground", default=False)
    return Request(
        command=command,
        workdir=_optional_text(arguments, "workdir"),
        timeout_ms=_timeout_ms(arguments, settings, in_background=in_background),
        distro=chosen_distro(arguments, settings),
        env=_environment(arguments.get("env", {})),
        stdin=arguments.get("stdin"),
        in_background=in_background,
        allows_dangerous=arguments.get("allowDangerous") is True,
        translates_paths=_flag(arguments, "translatePaths", default=True),
    )


def required_text(arguments: dict[str, Json], name: str) -> str:
    value = arguments.get(name)
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be a non-empty string")
    return _for_bash(value, name)


def chosen_distro(arguments: dict[str, Json], settings: Settings) -> str | None:
    """None leaves the choice to `wsl.exe`."""
    distro = _optional_text(arguments, "distro")
    if distro is None:
        return settings.distro
    if not DISTRO_NAME.fullmatch(distro.strip()):
        raise InputError(f"invalid distro name {json.dumps(distro)}: use letters, digits, '.', '_' and '-'")
    return distro.strip()


def _optional_text(arguments: dict[str, Json], name: str) -> str | None:
    value = arguments.get(name)
    return _for_bash(value, name) if value is not None and str(value).strip() else None


def _for_bash(value: Json, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string")
    if _NOT_FOR_BASH.search(value):
        raise InputError(f"{name} holds a NUL or half a surrogate pair, which bash cannot take. Remove it.")
    return value


def _flag(arguments: dict[str, Json], name: str, *, default: bool) -> bool:
    value = arguments.get(name, default)
    if not isinstance(value, bool):
        raise InputError(f"{name} must be a boolean")
    return value


def _timeout_ms(arguments: dict[str, Json], settings: Settings, *, in_background: bool) -> int | None:
    if "timeoutMs" not in arguments:
        return None if in_background else settings.timeout_ms
    value = arguments["timeoutMs"]
    if type(value) not in (int, float) or not 0 < value < math.inf:
        raise InputError("timeoutMs must be a positive number")
    return math.ceil(min(settings.max_timeout_ms, value))


def _environment(env: Json) -> dict[str, str]:
    if not isinstance(env, dict):
        raise InputError("env must be an object of string values")
    for name, value in env.items():
        if not _VARIABLE_NAME.fullmatch(name):
            raise InputError(f"env key {json.dumps(name)} is not a valid shell variable name")
        _for_bash(value, f'env["{name}"]')
    return env
