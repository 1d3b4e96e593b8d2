"""`port init`: the files of a port."""

import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.plugins.sources import locate
from dshrig.portability.pins import pinned_host
from dshrig.portability.port.plan import (
    PLAN_FILE,
    Plan,
    new_plan,
    read_plan,
    refuse_inside_plugin,
    relative_to,
)
from dshrig.portability.port.seams import scan_standalone
from dshrig.portability.port.smoke import Offer, PortFailed, server_options, smoke
from dshrig.portability.port.todo import todo_list
from dshrig.portability.port.wrapper import WRAPPER, WRAPPER_FILE
from dshrig.portability.standalone import cached_standalone
from dshrig.reference.adapter.served_plugin import ServeSettings
from dshrig.storage.scratch import scratch


@dataclass(frozen=True)
class Scaffold:
    written: list[str]
    kept: list[str]
    outcome: Offer | PortFailed


def init_port(
    plugin: str, host: str | None, out: Path, settings: ServeSettings, progress: Progress, *, sandbox: bool
) -> Scaffold:
    """A plugin that does not start yet still gets its files, since they are where its config goes."""
    source, options = locate(plugin), server_options(sandbox=sandbox)
    refuse_inside_plugin(out, source)
    if (out / PLAN_FILE).exists():
        if host or settings != ServeSettings():
            raise InputError(f"{out / PLAN_FILE} is kept as it is. Change the host, config and env there.")
        plan = read_plan(out)
        folder, served = cached_standalone(plan.plugin, plan.host, plan.settings(), progress)
        if locate(plan.plugin).location not in (source.location, f"{source.location}@{served.version}"):
            raise InputError(f"{out} is the port of {plan.plugin}. Give --out another folder.")
    else:
        pinned = pinned_host(host or "latest", progress)
        folder, served = cached_standalone(plugin, pinned, settings, progress)
        plan = new_plan(source, pinned, served)
    seams = scan_standalone(folder, served)
    progress("Listing the tools")
    outcome = _try_out(plan, options)
    hints = dict.fromkeys(outcome.tools if isinstance(outcome, Offer) else (), "destructive")
    plan = msgspec.structs.replace(plan, tool_hints=hints | plan.tool_hints)
    files = {
        PLAN_FILE: _json(relative_to(plan, out)),
        WRAPPER_FILE: WRAPPER.encode(),
        "mcp.json": _json(_client_config(plan, out)),
        "seams.json": _json(seams),
        "TODO.md": todo_list(plan, seams.packages[0], outcome).encode(),
    }
    written = [name for name, content in files.items() if _create(out / name, content)]
    return Scaffold(written, [name for name in files if name not in written], outcome)


def _try_out(plan: Plan, options: list[str]) -> Offer | PortFailed:
    with scratch("port") as temp:
        (temp / PLAN_FILE).write_bytes(_json(plan))
        (temp / WRAPPER_FILE).write_bytes(WRAPPER.encode())
        try:
            return smoke([str(temp / WRAPPER_FILE), *options])
        except PortFailed as failure:
            return failure


def _client_config(plan: Plan, out: Path) -> object:
    server = {"command": sys.executable, "args": [str(out.resolve() / WRAPPER_FILE)]}
    return {"mcpServers": {plan.name: server}}


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def _create(path: Path, content: bytes) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Give --out another folder.") from error
    return True
