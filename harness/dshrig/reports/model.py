"""The report: plain data, and field for field what `--json` writes."""

from typing import Literal

import msgspec

from dshrig.checks.causes import Cause, Remedy
from dshrig.diff.model import Change

FORMAT = 1

Severity = Literal["error", "note"]
Verdict = Literal["pass", "regressed", "refused", "broken", "fixed", "flaky", "unknown"]


class Excerpt(msgspec.Struct, frozen=True, kw_only=True):
    first_line: int
    lines: list[str]


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    # The same for the same fault of a plugin on any host and in any run, however it is worded there.
    id: str = ""
    rule: str
    severity: Severity
    message: str
    # Relative to the plugin's folder, with forward slashes.
    file: str | None = None
    line: int | None = None
    # Where a source map led to `file` and `line`: the place in the file that ran.
    built_file: str | None = None
    built_line: int | None = None
    # The source around that line, so that a stored report shows it anywhere.
    excerpt: Excerpt | None = None
    # What to do next.
    advice: str
    # What `message` and `advice` were made from. An older report has neither.
    cause: Cause | None = None
    remedy: Remedy | None = None
    seen_on: Literal["target", "baseline", "both"] = "target"
    # True where a repeat of the trial did not show it.
    flaky: bool = False
    # The other plugins without which it does not show.
    together_with: list[str] = []
    # The path of a picture of the target's web UI, for a finding that was made there.
    screenshot: str | None = None

    @property
    def fails_on_baseline(self) -> bool:
        """An error that the target has lost is a note in the report."""
        return self.seen_on == "baseline" or (self.seen_on, self.severity) == ("both", "error")


class SurfaceUse(msgspec.Struct, frozen=True, kw_only=True):
    kind: str
    name: str
    # Why it was not used. None where it was.
    unused: str | None = None


class HostUses(msgspec.Struct, frozen=True, kw_only=True):
    # The places in its code that use the host, and how many of them ran or were resolved against the target.
    found: int
    checked: int


class PluginResult(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    version: str
    verdict: Verdict
    # Why it is `unknown` or `flaky`, or what a `refused` plugin does when it is let through.
    reason: str | None = None
    # Why its findings may not be all, whatever the verdict.
    doubt: str | None = None
    # Where the target refuses it: whether it runs cleanly when let through. None if that could not be told.
    works_if_admitted: bool | None = None
    # It is `broken`, and loads on none of the hosts, so that nothing of it was compared.
    never_loads: bool = False
    findings: list[Finding] = []
    # The names of what it adds to the target, by kind: tool, route, command, service and so on.
    contributions: dict[str, list[str]] = {}
    # What it offers on the target to be used, and whether the trial did.
    surfaces: list[SurfaceUse] = []
    # None in an older report, and where the target could not be read.
    host_uses: HostUses | None = None
    # The picture that its findings name, as a PNG.
    screenshot: bytes | None = None
    # Where it is a folder in the repository that the command ran in: its path from the root, for annotations.
    folder: str | None = None

    @property
    def errors(self) -> list[Finding]:
        """Those on the target."""
        return [one for one in self.findings if one.severity == "error" and one.seen_on != "baseline"]

    @property
    def is_unjudged(self) -> bool:
        return self.verdict == "unknown" or self.never_loads


class HostSummary(msgspec.Struct, frozen=True, kw_only=True):
    role: Literal["baseline", "target"]
    # As the user wrote it.
    requested: str
    # What really ran. None where the host could not be had.
    version: str | None = None
    source: str | None = None
    revision: str | None = None
    node: str | None = None
    # Every @deepseek-ai package in the tree, with its version.
    packages: dict[str, str] = {}
    # The host's own faults and what was done about them, a sentence each.
    notes: list[str] = []
    # Why nothing could be judged on it.
    problem: str | None = None

    @property
    def name(self) -> str:
        return self.version or self.requested


class Check(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    description: str
    ran: bool
    # Why it did not run.
    reason: str | None = None


Outcome = Literal["works", "works-if-admitted", "fails", "unjudged", "unavailable"]


class Attempt(msgspec.Struct, frozen=True):
    version: str
    outcome: Outcome


class PluginChange(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    # As installed, and as planned. `to` is None where it is removed.
    version: str
    to: str | None
    # What the target must be told to let through, as `package@version`.
    exemption: str | None = None
    # The first error that put it in the way.
    error: Finding | None = None
    # The removed plugins that it needs.
    needs: list[str] = []
    # How many other versions the registry offers, and those that were gated.
    published: int = 0
    tried: list[Attempt] = []
    # Why the registry's versions were not looked at.
    not_searched: str | None = None
    # By kind, what it gave on the baseline and no longer will.
    lost: dict[str, list[str]] = {}


class PlanStep(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["home", "back-up", "host", "allow", "remove", "add", "drop-entries", "restore", "mend"]
    # The folder, the version of DSH or the plugins that it is about.
    subject: str
    # To paste into a shell. None for a step by hand.
    command: str | None = None
    # The entries of the user's patches, as `file:line`.
    places: list[str] = []
    # What is to be mended.
    finding: Finding | None = None


class WayBack(msgspec.Struct, frozen=True, kw_only=True):
    # Whether the planned profile runs on the baseline too. None if that could not be told.
    works: bool | None
    # The plugins that would have new errors there.
    blockers: list[str] = []
    # They give the baseline and the profile as it is today.
    steps: list[PlanStep] = []


class Stopover(msgspec.Struct, frozen=True, kw_only=True):
    """The newest release short of the target that needs no change."""

    version: str | None = None
    # The plugins that could not be judged there.
    unjudged: list[str] = []
    # How many releases lie between the hosts, and those that were gated.
    between: int = 0
    tried: list[Attempt] = []
    # Why releases may be missing.
    problem: str | None = None


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    outcome: Literal["no-change", "ready", "by-hand", "unjudged"]
    # Why there is no plan.
    problem: str | None = None
    changes: list[PluginChange] = []
    steps: list[PlanStep] = []
    # The verdicts of the planned profile, gated as a whole.
    plugins: list[PluginResult] = []
    way_back: WayBack | None = None
    # None where nothing is in the way of the target.
    stopover: Stopover | None = None


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    command: Literal["gate", "check"]
    # The versions that ran, or what was asked for where a host could not be had. `check` has no baseline.
    baseline: str | None = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    plugins: list[PluginResult]
    hosts: list[HostSummary]
    checks: list[Check]
    # The protections in force during the trials, a short phrase each.
    isolation: list[str]
    # What the run left out or changed in the user's setup, a sentence each.
    notes: list[str] = []
    # What the target has removed or changed, where that was needed to explain a finding.
    host_changes: list[Change] = []
    # The boots that this run made, and those of earlier runs that stood in for others.
    trials: int
    reused: int = 0
    seconds: float
    # With --plan. It has no part in the exit code, which is about the profile as it stands.
    plan: Plan | None = None

    def fails(self, plugin: PluginResult) -> bool:
        return plugin.verdict in ("regressed", "refused", "flaky") or (
            plugin.verdict == "broken" and self.command == "check"
        )

    @property
    def exit_code(self) -> int:
        if any(self.fails(plugin) for plugin in self.plugins):
            return 1
        unjudged = any(plugin.is_unjudged for plugin in self.plugins)
        return 3 if unjudged or any(host.problem for host in self.hosts) else 0
