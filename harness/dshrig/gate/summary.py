"""The parts of a report that say what ran: the hosts and the checks."""

from typing import Literal

from dshrig import toolchain
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.reports.model import Check, HostSummary
from dshrig.rules import RULES
from dshrig.rules.wording import described, listed, quoted
from dshrig.trial.control import Control
from dshrig.trial.observation import Row


def host_summary(
    role: Literal["baseline", "target"],
    requested: str,
    host: Host | None,
    control: Control | None,
    problem: str | None,
) -> HostSummary:
    if host is None:
        return HostSummary(role=role, requested=requested, problem=problem)
    return HostSummary(
        role=role,
        requested=requested,
        version=host.version,
        source=host.source,
        revision=host.revision,
        node=toolchain.node_version(),
        packages={
            name: package.version
            for name, package in sorted(host.packages.items())
            if name.startswith("@deepseek-ai/")
        },
        notes=[*host.repairs, *map(_disabled_note, control.disabled if control else ())],
        problem=problem,
    )


def _disabled_note(row: Row) -> str:
    if missing := [broken.specifier for broken in row.broken_imports]:
        cause = f"lacks {listed(missing)}"
    else:
        cause = (
            f"fails ({described(row.fault)})"
            if row.fault
            else f"waits for {quoted(row.waiting_for or row.inject)}"
        )
    return f'Row "{row.id}" was disabled: with no plugin present, it {cause}.'


def checks(tried: tuple[Plugin, ...], has_baseline: bool) -> list[Check]:
    result = []
    for rule in RULES:
        unfit = "it needs a baseline" if rule.needs_baseline and not has_baseline else None
        reason = unfit if tried else "no plugin was booted"
        result.append(Check(rule=rule.id, description=rule.description, ran=reason is None, reason=reason))
    if any(plugin.manifest and plugin.manifest.get("dsh", "client") for plugin in tried):
        description = "The plugin's browser half loads in the web UI"
        result.append(
            Check(rule="browser", description=description, ran=False, reason="dshrig opens no browser")
        )
    return result
