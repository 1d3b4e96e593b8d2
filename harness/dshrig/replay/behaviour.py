"""How a host behaves under the contracts, replayed once and then kept, for comparing hosts."""

from dataclasses import replace
from pathlib import Path

import msgspec

import dshrig_fakes
from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.hosts.host import Host
from dshrig.hosts.store import DERIVED
from dshrig.replay.host_suite import CONTRACTS, suite_on
from dshrig.replay.model import Checked, Result
from dshrig.replay.suite import Suite, run_suite
from dshrig.seams.basics import Json
from dshrig.storage.cache import cached_value
from dshrig.storage.identity import checksum, digest
from dshrig.tools import toolchain


class Behaviour(msgspec.Struct, frozen=True):
    result: Result
    observed: dict[str, Json]
    # Why it failed or was skipped. It may hold paths and times, so it is for showing, not comparing.
    message: str
    statement: str


def behaviour_of(host: Host, progress: Progress) -> dict[str, Behaviour]:
    """By requirement id. Raises Unavailable where the replay cannot be finished."""
    suite = suite_on(host, host.version)

    def replay() -> dict[str, Behaviour]:
        progress(f"Replaying the contracts on DSH {host.version}")
        return confirmed_behaviour(suite)

    name = f"{DERIVED}/{host.fingerprint}/behaviour-{_suite_fingerprint()}"
    return cached_value(name, dict[str, Behaviour], replay, progress)


def confirmed_behaviour(suite: Suite) -> dict[str, Behaviour]:
    """Failures are run again, or a deadline missed on a busy machine would be kept as the host's."""
    behaviour = _behaviour(suite, [])
    if failed := [name for name, seen in behaviour.items() if seen.result == "fail"]:
        behaviour |= _behaviour(replace(suite, workers=1), failed)
    return behaviour


def _behaviour(suite: Suite, only: list[str]) -> dict[str, Behaviour]:
    report = run_suite(suite, only)
    if report.problem:
        raise Unavailable(report.problem)
    return {
        one.id: Behaviour(one.result, one.observed, _reason(one), one.statement)
        for one in report.requirements
    }


def _reason(checked: Checked) -> str:
    """pytest's message for a comparison leaves out the middle of both values."""
    if checked.actual in (None, checked.message):
        return checked.message
    return f"got {checked.actual}, expected {checked.expected}"


def _suite_fingerprint() -> str:
    """Two hosts are only comparable if the same requirements reached them in the same way."""
    package = Path(__file__).parents[1]
    folders = (CONTRACTS, *(package / name for name in ("bridge", "replay", "seams", "testing")))
    files = [
        path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".mjs", ".json")
    ]
    files += [*CONTRACTS.parent.glob("*.py"), Path(dshrig_fakes.__file__).with_name("mcp_server.py")]
    files.append(package / "internals.mjs")
    return digest(toolchain.node_version(), *map(checksum, sorted(files)))
