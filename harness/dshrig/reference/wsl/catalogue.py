"""Descriptions and schemas. The model is sent the descriptions and parameters with every request."""

from typing import NamedTuple

from dshrig.reference.wsl.path_tool import DIRECTIONS
from dshrig.reference.wsl.settings import Settings
from dshrig.seams.basics import Json


class Entry(NamedTuple):
    name: str
    description: str
    parameters: Json
    output_schema: Json


def _parameter(kind: str, description: str, **more: Json) -> Json:
    return {"type": kind, "description": description, **more}


def _record(**kinds: str) -> Json:
    """A kind that ends in `?` may be null."""
    properties = {
        name: {"oneOf": [{"type": kind[:-1]}, {"type": "null"}]} if kind.endswith("?") else {"type": kind}
        for name, kind in kinds.items()
    }
    return {
        "type": "object",
        "additionalProperties": False,
        "properties": properties,
        "required": list(kinds),
    }


def _distro(settings: Settings) -> Json:
    return _parameter("string", f"WSL distribution. Default: {settings.distro or 'the system default'}.")


def command_entry(settings: Settings) -> Entry:
    asks = " The user is then asked to approve." if settings.asks_a_person else ""
    workdir = settings.workdir or "the session's folder"
    properties = {
        "command": _parameter("string", "The bash command or script."),
        "description": _parameter("string", "What it does, in 5-10 words, for the UI."),
        "workdir": _parameter("string", f"Linux or Windows path; `~` works, $VAR not. Default: {workdir}."),
        "timeoutMs": _parameter(
            "number", f"Killed after this. Default {settings.timeout_ms}, at most {settings.max_timeout_ms}."
        ),
        "distro": _distro(settings),
        # The host's subset of JSON Schema takes only a boolean here.
        "env": _parameter("object", "Variables to export; string values.", additionalProperties=True),
        "stdin": _parameter("string", "Text for stdin. A password given here stays in the transcript."),
        "runInBackground": _parameter(
            "boolean", "Return a job id at once, for job_output and job_kill. No default timeout applies."
        ),
        "allowDangerous": _parameter(
            "boolean", f"Needed for a recursive delete, disk or power control and the like.{asks}"
        ),
        "translatePaths": _parameter(
            "boolean", "False leaves `command` as written, as a Windows program needs its paths."
        ),
    }
    return Entry(
        "wsl",
        "Run a Linux command in WSL. Returns stdout and stderr, then markers for a failure, a timeout or cut "
        "output; a marker may name a file with the whole stream. Each call is a new shell, and stdin is "
        "empty unless given, so nothing can prompt. Windows paths become Linux paths.",
        {"type": "object", "properties": properties, "required": ["command", "description"]},
        _record(
            exitCode="integer?",
            signal="string?",
            timedOut="boolean",
            timeoutMs="integer?",
            truncated="boolean",
            stdout="string",
            stderr="string",
            stdoutTotalBytes="integer",
            stdoutDroppedBytes="integer",
            stderrTotalBytes="integer",
            stderrDroppedBytes="integer",
            stdoutSpillPath="string?",
            stderrSpillPath="string?",
            jobId="string?",
        ),
    )


def path_entry(settings: Settings) -> Entry:
    properties = {
        "path": _parameter("string", "A Windows or Linux path."),
        "direction": _parameter("string", "The form of the result. Default: auto.", enum=list(DIRECTIONS)),
        "distro": _distro(settings),
    }
    return Entry(
        "wsl-path",
        "Convert a path between its Windows and WSL forms.",
        {"type": "object", "properties": properties, "required": ["path"]},
        _record(input="string", converted="string"),
    )


def environment_entry(settings: Settings) -> Entry:
    return Entry(
        "wsl-env",
        "Describe WSL: distributions, kernel, CPUs, memory, disk, systemd, docker, GPU, drives and settings.",
        {"type": "object", "properties": {"distro": _distro(settings)}},
        _record(summary="string"),
    )
