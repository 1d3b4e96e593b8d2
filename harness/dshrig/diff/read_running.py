"""The rows, services and tools of a host that runs the web profile with no plugin."""

import json
import re

import msgspec
from msgspec.structs import replace

from dshrig.base.errors import Unavailable
from dshrig.diff.jailed import PROBE, run_node, without_paths
from dshrig.diff.surface import Row, Running
from dshrig.hosts.host import Host
from dshrig.storage.scratch import scratch
from dshrig.trial.control import Control
from dshrig.trial.setup import Setup, TrialHome, write_profile

# What the loader gives a row that was created without an id.
_RANDOM_ID = re.compile(r"[0-9a-f]{8}")


def read_running(host: Host, control: Control) -> Running:
    broken = [row.id for row in control.disabled]
    with scratch("surface") as folder:
        home = TrialHome(folder)
        home.create()
        output = folder / "running.json"
        write_profile(Setup(host=host, stall_seconds=0), home.profile)
        probe = {
            "id": "dshrig-surface",
            "name": (PROBE / "running.mjs").as_uri(),
            "config": {"output": str(output)},
        }
        patch = [*({"id": row, "disabled": True} for row in broken), {"insert": [probe]}]
        (home.profile / "cordis.patch.yml").write_text(json.dumps(patch, ensure_ascii=False), "utf-8")
        last_words = run_node(host, home, host.entry, *home.arguments, "--port", "0")
        found: Running | str = (
            msgspec.json.decode(output.read_bytes(), type=Running | str) if output.is_file() else last_words
        )
    if isinstance(found, str):
        raise Unavailable(f"The services of DSH {host.version} could not be read: {found}")
    rows = {
        row.module if _RANDOM_ID.fullmatch(row.id) else row.id: Row(
            row.module,
            "broken" if row.id in broken else "disabled" if row.state == "disabled" else "enabled",
            row.config_keys,
        )
        for row in control.seen.rows
    }
    failed = {preset: without_paths(why, host, home) for preset, why in found.failed_presets.items()}
    tool_rows = {
        tool.name: tool.rows[0] for tool in control.seen.accepted if tool.kind == "tool" and tool.rows
    }
    return replace(found, rows=rows, tool_rows=tool_rows, failed_presets=failed)
