"""port.json: which plugin a port serves, on which host, and with which settings."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec

from dshrig.base.errors import InputError
from dshrig.hosts.spec import parse_release
from dshrig.inputs.user_files import read_object
from dshrig.plugins.repository import SHORTHAND
from dshrig.plugins.sources import Source, user_path, written_path
from dshrig.portability.settings import read_settings
from dshrig.reference.adapter.served_plugin import ServedPlugin, ServeSettings

PLAN_FILE = "port.json"
FORMAT = 1

# The suffix keeps the wheel's one module apart from dshrig, the standard library and its own dependencies.
_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*-mcp")
# As `npm:`, `sample:`, `https:` and `git@host:` begin. One letter is a drive.
_NO_PATH = re.compile(r"(?!file:|link:)[^/\\]{2,}:")


class Plan(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    format: int = FORMAT
    # Of the wheel, its command, and the server in a client's config.
    name: str
    # A path counts from the port's folder.
    plugin: str
    host: str
    config: dict[str, Any] | None = None
    tool_hints: dict[str, str] = {}
    env: tuple[str, ...] = ()

    def settings(self) -> ServeSettings:
        hints = [f"{tool}={kind}" for tool, kind in self.tool_hints.items()]
        return msgspec.structs.replace(read_settings(None, None, hints, list(self.env)), config=self.config)


def read_plan(folder: Path) -> Plan:
    """With its paths made absolute."""
    path = folder / PLAN_FILE
    if not path.is_file():
        raise InputError(f"{folder} has no {PLAN_FILE}. Name the folder that `dshrig port init` wrote.")
    document = read_object(path)
    if (found := document.get("format")) != FORMAT:
        raise InputError(f"{path} has format {found!r}, and this dshrig reads {FORMAT}.")
    try:
        plan = msgspec.convert(document, Plan)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} cannot be read: {error}. Repair the file.") from error
    if not _NAME.fullmatch(plan.name):
        raise InputError(f'The "name" in {path} must be lower-case words joined by dashes, ending in -mcp.')
    release = parse_release(plan.host)
    if plan.host.strip().lower() == "installed" or (release and release.tag):
        raise InputError(f'The "host" in {path} would change by itself. Name a version, or a folder.')
    plan.settings()
    return msgspec.structs.replace(
        plan,
        plugin=plan.plugin if _NO_PATH.match(plan.plugin) else _absolute(written_path(plan.plugin), folder),
        host=plan.host if release else _absolute(plan.host, folder),
    )


def new_plan(source: Source, host: str, served: ServedPlugin) -> Plan:
    words = "-".join(re.findall(r"[a-z0-9]+", served.name.lower())).removesuffix("-mcp")
    return Plan(
        name=f"{words if words[:1].isalpha() else f'dsh{words}'}-mcp",
        plugin=_spec(source, served),
        host=host,
        config=served.settings.config,
        env=served.settings.env,
    )


def _spec(source: Source, served: ServedPlugin) -> str:
    if source.kind == "npm":
        return f"npm:{served.name}@{served.version}"
    if source.kind == "git" and SHORTHAND.fullmatch(source.label):
        return f"github:{source.label}"
    is_named = source.kind in ("git", "url") or source.label.startswith("sample:")
    return source.label if is_named else source.location


def relative_to(plan: Plan, folder: Path) -> Plan:
    """So that a port can move, or be committed, along with its plugin."""
    start = folder.resolve()
    return msgspec.structs.replace(
        plan, plugin=_relative(plan.plugin, start), host=_relative(plan.host, start)
    )


def refuse_inside_plugin(out: Path, source: Source) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    if source.kind == "directory" and out.resolve().is_relative_to(source.location):
        raise InputError(f"{out} is inside the plugin, which stays untouched. Give --out a folder beside it.")


def _absolute(path: str, folder: Path) -> str:
    return str((folder / user_path(path.replace("\\", "/"))).resolve())


def _relative(spec: str, start: Path) -> str:
    # What is no path has no anchor, and no relative path leads to another drive.
    if Path(spec).anchor != start.anchor:
        return spec
    relative = Path(os.path.relpath(spec, start)).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"
