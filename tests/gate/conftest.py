"""A simulated DSH, so that the gate's judgement can be tried on thousands of boots in seconds."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock

import pytest

from dshrig.gate.bench import Bench
from dshrig.gate.judgement import judge_all
from dshrig.hosts.host import Host, HostPackage
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import PackageCopy, Plugin
from dshrig.trial.control import Control
from dshrig.trial.observation import (
    BrokenImport,
    Contribution,
    Fault,
    Fiber,
    Frame,
    Observation,
    Origin,
    Row,
    Skip,
)
from dshrig.trial.setup import Setup

HOST_ROW = Row(rows=("core",), module="@deepseek-ai/dsh-core", state="active")
MAX_BOOTS = 500


@dataclass(frozen=True)
class Conduct:
    """What a plugin does on one host. With nothing set, it is healthy and registers one tool."""

    # `throws`, `throws-late` (after it has registered all), `crashes`, `kills` (no last word) or `damages`.
    fault: str | None = None
    line: int = 1
    nested_part_throws: bool = False
    # The fault shows only beside this plugin, or only in these of its own boots, counted from 1.
    beside: str | None = None
    in_boots: tuple[int, ...] | None = None
    needs: tuple[str, ...] = ()
    # A service that a nested part waits for.
    wants: str | None = None
    provides: str | None = None
    tools: tuple[str, ...] = ("main",)
    tool_absent_in_boots: tuple[int, ...] = ()
    # Registered by a slow timer, and only beside the named plugin.
    late_tool: str | None = None
    tool_for: str | None = None
    # It registers no tool beside all of these plugins.
    silenced_by: tuple[str, ...] = ()
    imports: str | None = None
    installs: str | None = None
    refused: bool = False
    disabled: bool = False


@dataclass
class SimulatedHost:
    conduct: dict[str, Conduct]
    # Whether it gives up on any failed or waiting row, as DSH does up to 0.1.5.
    aborts: bool
    dies_in_boots: tuple[int, ...] = ()
    boots: int = 0
    _boots_of: Counter = field(default_factory=Counter)
    _lock: Lock = field(default_factory=Lock)

    def __call__(self, setup):
        with self._lock:
            self.boots += 1
            assert self.boots < MAX_BOOTS, "the survey does not end"
            if self.boots in self.dies_in_boots:
                return Observation(ending="vanished", output="FATAL ERROR: out of memory")
            names = [plugin.name for plugin in setup.plugins]
            skips = tuple(
                Skip(bundle=name, reason="It asks for {old}.", incompatible=f"{name}@1")
                for name in names
                if self.conduct[name].refused and f"{name}@1" not in setup.exemptions
            )
            loaded = [name for name in names if all(skip.bundle != name for skip in skips)]
            self._boots_of.update(loaded)
            return self._observe(loaded, skips, {plugin.name for plugin in setup.patient_with})

    def _fault(self, name, loaded):
        conduct = self.conduct[name]
        is_due = conduct.in_boots is None or self._boots_of[name] in conduct.in_boots
        return conduct.fault if is_due and conduct.beside in (None, *loaded) else None

    def _observe(self, loaded, skips, patient_with):
        rows, added, timers, services, core = {}, [], [], set(), HOST_ROW
        installed = {self.conduct[name].installs for name in loaded}
        for name in loaded:
            conduct = self.conduct[name]
            if conduct.disabled:
                rows[name] = _row(name, "disabled")
            elif conduct.imports and conduct.imports not in installed:
                broken = BrokenImport(at=_frame(name), specifier=conduct.imports, missing="package")
                fault = Fault(name="Error", message=f"Cannot find package '{conduct.imports}'")
                rows[name] = _row(name, "failed", stage="import", fault=fault, broken_imports=(broken,))
        while ready := [n for n in loaded if n not in rows and services.issuperset(self.conduct[n].needs)]:
            name = ready[0]
            conduct, fault = self.conduct[name], self._fault(name, loaded)
            error = _error(name, conduct.line)
            rows[name] = _row(name, "active", inject=conduct.needs)
            if fault == "kills":
                return Observation(ending="vanished", skips=skips)
            if fault == "crashes":
                started = (core, *rows.values())
                return Observation(ending="aborted", crashes=(error,), rows=started, skips=skips)
            if fault == "damages":
                fault_of_host = Fault(name="Error", message="bad patch")
                core = Row(rows=core.rows, module=core.module, state="failed", fault=fault_of_host)
            if fault in ("throws", "throws-late"):
                rows[name] = _row(name, "failed", stage="apply", fault=error, inject=conduct.needs)
            if fault == "throws":
                continue
            tools = [] if self._boots_of[name] in conduct.tool_absent_in_boots else [*conduct.tools]
            if conduct.silenced_by and set(conduct.silenced_by) <= set(loaded):
                tools = []
            tools += [conduct.tool_for] if conduct.tool_for in loaded else []
            if conduct.late_tool and name in patient_with:
                tools.append(conduct.late_tool)
            elif conduct.late_tool:
                timers.append(Origin(rows=(name,)))
            added += [Contribution(rows=(name,), kind="tool", name=f"{name}_{tool}") for tool in tools]
            if conduct.provides:
                services.add(conduct.provides)
                added.append(Contribution(rows=(name,), kind="service", name=conduct.provides))
        for name in (name for name in loaded if name not in rows):
            needs = self.conduct[name].needs
            missing = tuple(need for need in needs if need not in services)
            rows[name] = _row(name, "pending", inject=needs, waiting_for=missing)
        fibers = tuple(
            _fiber(name, uid, wanted, wanted in services)
            for uid, name in enumerate(loaded, 1)
            if (wanted := self.conduct[name].wants) and rows[name].state == "active"
        )
        fibers += tuple(
            Fiber(rows=(name,), uid=-uid, state="failed", fault=_error(name, 99))
            for uid, name in enumerate(loaded, 1)
            if self.conduct[name].nested_part_throws
        )
        is_whole = all(row.state in ("active", "disabled") for row in (core, *rows.values()))
        return Observation(
            ending="aborted" if self.aborts and not is_whole else "ready",
            rows=(core, *rows.values()),
            fibers=fibers,
            contributions=tuple(added),
            timers=tuple(timers),
            skips=skips,
        )


def _frame(name, line=1):
    return Frame(f"node_modules/{name}/index.js", line)


def _error(name, line=1):
    return Fault(name="Error", message=f"{name} fails", rows=(name,), frames=(_frame(name, line),))


def _row(name, state, **fields):
    return Row(rows=(name,), module=name, state=state, **fields)


def _fiber(name, uid, service, is_there):
    state, missing = ("active", ()) if is_there else ("pending", (service,))
    return Fiber(rows=(name,), uid=uid, state=state, inject=(service,), waiting_for=missing)


def _plugin(name, conduct):
    installs = [conduct.installs] if conduct.installs else []
    return Plugin(
        name=name,
        version="1",
        manifest=Manifest({"name": name}, "{}", has_bom=False),
        packages={f"node_modules/{one}": PackageCopy(one, "1", Path()) for one in installs},
        bundles=(name,),
        rows=(PatchRow(name, name, True, "cordis.patch.yml", 1, {}, False),),
    )


class Simulator:
    """Plugins are given as {name: fields of Conduct}."""

    def bench(self, conduct, *, aborts, version="2", plugins=None, dies_in_boots=(), unshipped=()):
        conduct = {name: Conduct(**fields) for name, fields in conduct.items()}
        packages = {HOST_ROW.module: HostPackage(Path(), version)}
        host = Host(version, "pypi", Path(), Path(), True, packages, frozenset(unshipped), version)
        return Bench(
            host,
            Control(Observation(ending="ready", rows=(HOST_ROW,))),
            plugins or tuple(_plugin(name, one) for name, one in conduct.items()),
            Setup(host=host, stall_seconds=1),
            SimulatedHost(conduct, aborts, dies_in_boots),
        )

    def gate(self, before, after, *, aborts, **target):
        """The results by name, and the boots on each host. Who is not in `after` acts as in `before`."""
        old = self.bench(before, aborts=aborts, version="1")
        new = self.bench(before | after, aborts=aborts, plugins=old.plugins, **target)
        return self._results([old, new]), (old.boot.boots, new.boot.boots)

    def check(self, conduct, *, aborts, disabled_rows=(), **target):
        bench = self.bench(conduct, aborts=aborts, **target)
        return self._results([replace(bench, control=Control(bench.control.seen, disabled_rows))])

    def _results(self, benches):
        return {plugin.name: result for plugin, result in judge_all(benches).items()}


@pytest.fixture(scope="session")
def simulator():
    return Simulator()


@pytest.fixture(scope="session", params=[True, False], ids=["aborts", "carries-on"])
def aborts(request):
    return request.param
