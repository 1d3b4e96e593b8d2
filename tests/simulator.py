"""A simulated DSH, so that the gate's judgement can be tried on thousands of boots in seconds."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from dshrig.gate.asking import Answer
from dshrig.gate.evidence import Evidence, Question, Side
from dshrig.gate.judge import judge
from dshrig.gate.plan import plan
from dshrig.hosts.host import Host, HostPackage
from dshrig.inputs.manifest import Manifest
from dshrig.matrix.rows import rows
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

HOST_ROW = Row(rows=("core",), module="@deepseek-ai/dsh-core", state="active")
IMPORTS_LEFT_PAD = Path(__file__).with_name("gate") / "imports_left_pad.mjs"
MAX_BOOTS = 100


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
    # It imports a name that the host does not export.
    lacks_export: bool = False
    installs: str | None = None
    refused: bool = False
    # It keeps the nested parts of the others from running.
    hinders: bool = False
    # It does something that the probe cannot trace to it.
    is_untraceable: bool = False
    disabled: bool = False
    # Its calls leave no time for those of the others.
    is_slow: bool = False
    calls_fail: bool = False


@dataclass
class SimulatedHost:
    conduct: dict[str, Conduct]
    # Whether it gives up on any failed or waiting row, as DSH does up to 0.1.5.
    aborts: bool
    dies_in_boots: tuple[int, ...] = ()
    boots: int = 0
    _boots_of: Counter = field(default_factory=Counter)

    def __call__(self, trial):
        self.boots += 1
        assert self.boots < MAX_BOOTS, "the plan does not end"
        if self.boots in self.dies_in_boots:
            return Observation(ending="vanished", output="FATAL ERROR: out of memory")
        names = [plugin.name for plugin in trial.plugins]
        skips = tuple(
            Skip(bundle=name, reason="It asks for {old}.", incompatible=f"{name}@1")
            for name in names
            if self.conduct[name].refused and f"{name}@1" not in trial.exemptions
        )
        loaded = [name for name in names if all(skip.bundle != name for skip in skips)]
        self._boots_of.update(loaded)
        return self._observe(loaded, skips, {plugin.name for plugin in trial.patient_with})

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
            elif conduct.lacks_export:
                broken = BrokenImport(
                    at=_frame(name), specifier=HOST_ROW.module, missing="export", symbol="old"
                )
                fault = Fault(name="SyntaxError", message="It does not provide an export named 'old'")
                rows[name] = _row(name, "failed", stage="import", fault=fault, broken_imports=(broken,))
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
            is_served = conduct.tool_for in loaded and not self._fault(conduct.tool_for, loaded)
            tools += [conduct.tool_for] if is_served else []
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
        hinderers = {name for name in loaded if self.conduct[name].hinders}
        fibers += tuple(
            Fiber(rows=(name,), uid=-uid, state="failed", fault=_error(name, 99))
            for uid, name in enumerate(loaded, 1)
            if self.conduct[name].nested_part_throws and hinderers <= {name}
        )
        is_whole = all(row.state in ("active", "disabled") for row in (core, *rows.values()))
        return Observation(
            ending="aborted" if self.aborts and not is_whole else "ready",
            rows=(core, *rows.values()),
            fibers=fibers,
            contributions=tuple(added),
            timers=tuple(timers),
            hindrances=tuple(Origin(rows=(name,)) for name in hinderers),
            unattributed=sum(self.conduct[name].is_untraceable for name in loaded),
            skips=skips,
            stages={"calls": {"uses": [self._use(one, loaded) for one in added if one.kind == "tool"]}},
        )

    def _use(self, tool, loaded):
        (name,) = tool.rows
        is_late = any(self.conduct[other].is_slow for other in loaded if other != name)
        outcome = "no-time" if is_late else "failed" if self.conduct[name].calls_fail else "worked"
        return {"kind": "tool", "name": tool.name, "rows": [name], "outcome": outcome}


def _frame(name, line=1):
    return Frame(f"node_modules/{name}/index.js", line)


def _error(name, line=1):
    return Fault(name="Error", message=f"{name} fails", rows=(name,), frames=(_frame(name, line),))


def _row(name, state, **fields):
    return Row(rows=(name,), module=name, state=state, **fields)


def _fiber(name, uid, service, is_there):
    state, missing = ("active", ()) if is_there else ("pending", (service,))
    return Fiber(rows=(name,), uid=uid, state=state, inject=(service,), waiting_for=missing)


def _plugin(name, conduct, imports):
    installs = [conduct.installs] if conduct.installs else []
    return Plugin(
        name=name,
        version="1",
        manifest=Manifest({"name": name}, "{}", has_bom=False),
        packages={f"node_modules/{one}": PackageCopy(one, "1", Path()) for one in installs},
        files={"index.js": IMPORTS_LEFT_PAD} if imports else {},
        bundles=(name,),
        rows=(PatchRow(name, name, True, "cordis.patch.yml", 1, {}, False),),
    )


def side_of(version, control=None, unshipped=(), disabled_rows=()):
    packages = {HOST_ROW.module: HostPackage(Path(), version)}
    host = Host(version, "pypi", Path(), Path(), True, packages, frozenset(unshipped), version)
    empty = Control(control or Observation(ending="ready", rows=(HOST_ROW,)), disabled_rows)
    return Side(version, host, empty, lambda _: ())


def answer(question, hosts, evidence=None):
    """The gate's loop, with a function from trial to observation for each version."""
    evidence = evidence or Evidence()
    while isinstance(planned := plan(question, evidence), list):
        assert evidence.boots.keys().isdisjoint(planned)
        for trial in planned:
            evidence.add(trial, hosts[trial.side.host.version](trial))
    return Answer(judge(question, planned), [], [], planned)


class Simulator:
    """Plugins are given as {name: fields of Conduct}, a dictionary a host."""

    def world(self, *conducts, aborts, dies_in_boots=(), names=None, **target):
        """What is given besides holds for the last host."""
        known = [{name: Conduct(**fields) for name, fields in one.items()} for one in conducts]
        hosts = {name: SimulatedHost(one, aborts) for name, one in zip(names or "12", known, strict=False)}
        *older, last = hosts
        hosts[last].dies_in_boots = dies_in_boots
        importers = {name for conduct in known for name, one in conduct.items() if one.imports == "left-pad"}
        plugins = tuple(_plugin(name, one, name in importers) for name, one in known[0].items())
        sides = (*map(side_of, older), side_of(last, **target))
        return plugins, sides, hosts

    def ask(self, *conducts, question=(), **options):
        """The answer, and the boots on each host."""
        plugins, sides, hosts = self.world(*conducts, **options)
        found = answer(Question(sides=sides, plugins=plugins, subjects=plugins, **dict(question)), hosts)
        return found, tuple(host.boots for host in hosts.values())

    def gate(self, before, after, **options):
        """The results by name, and the boots on each host. Who is not in `after` acts as in `before`."""
        found, boots = self.ask(before, before | after, **options)
        return {plugin.name: result for plugin, result in found.results.items()}, boots

    def check(self, conduct, **options):
        return {plugin.name: result for plugin, result in self.ask(conduct, **options)[0].results.items()}

    def scripted(self, hosts, plugins, controls=None, **question):
        """For hosts of a test's own making: by version, a function from a trial to what it shows."""
        sides = tuple(
            side_of(name, (controls or {}).get(name, Observation(ending="ready"))) for name in hosts
        )
        return answer(Question(sides=sides, plugins=plugins, subjects=plugins, **question), hosts).results

    def matrix(self, *conducts, **options):
        """The cells, and the boots on each host."""
        outcome, boots = self.outcome(*conducts, **options)
        return outcome.cells, boots

    def outcome(self, *conducts, wanted=None, **options):
        plugins, sides, hosts = self.world(*conducts, **options)
        evidence = Evidence()

        def ask(names, subjects):
            asked = tuple(side for side in sides if side.key in names)
            question = Question(sides=asked, plugins=plugins, subjects=tuple(subjects), together=False)
            return answer(question, hosts, evidence)

        outcome = rows(ask, plugins, list(hosts), wanted or list(hosts))
        return outcome, tuple(host.boots for host in hosts.values())
