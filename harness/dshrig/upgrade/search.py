"""Choose a version, or none, for each plugin in the way. It boots nothing: it is given a gate."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import nodesemver

from dshrig.base.parallel import parallel_map
from dshrig.checks.load import version_gate
from dshrig.reports.model import Finding, Outcome, PluginResult, Report
from dshrig.upgrade.probing import first_working
from dshrig.upgrade.registry import Offer

# By plugin, its version. None removes it.
Choices = Mapping[str, str | None]


class Unusable(Exception):
    """The versions chosen for these plugins cannot be installed, so nothing was gated."""

    def __init__(self, names: list[str]) -> None:
        self.names = names


@dataclass
class Hunt:
    """The search for one plugin."""

    # As installed, in the gate where it was first in the way.
    result: PluginResult
    offer: Offer
    known: dict[str, Outcome] = field(default_factory=dict)

    def choice(self) -> str | None:
        admitted = next((one for one, outcome in self.known.items() if outcome == "works-if-admitted"), None)
        *lines, excluded = self._lines()
        for line, blind in lines if admitted else (*lines, excluded):
            if version := first_working(line, self.known, blind):
                return version
        return admitted

    def _lines(self) -> list[tuple[list[str], int]]:
        """The likeliest first, each from the nearest version on, with the tries that it gets."""
        installed = self.result.version
        newer, early, older, excluded = list[str](), list[str](), list[str](), list[str]()
        for one in (one for one in self.offer.versions if not one.is_deprecated):
            is_early = "-" in one.version and "-" not in installed
            if nodesemver.gt(one.version, installed, loose=False):
                (excluded if not one.admits_target else early if is_early else newer).append(one.version)
            elif one.admits_target and not is_early:
                older.insert(0, one.version)
        return [(newer, 4), (early, 2), (older, 1), (excluded, 2)]


class Search:
    def __init__(self, first: Report, changeable: Collection[str], offer: Callable[[str], Offer]) -> None:
        self._installed = {one.name: one for one in first.plugins if one.name in changeable}
        self._first, self._offer = first, offer
        self._old = {
            (plugin.name, one.id)
            for plugin in first.plugins
            for one in plugin.errors
            if one.seen_on == "both"
        }
        self.hunts: dict[str, Hunt] = {}

    def settle(self, gate: Callable[[Choices], Report]) -> tuple[Choices, Report]:
        """The choices, and the gate of just those. Each gate tries a version of every plugin in the way.

        It ends, as a version that has once failed is not chosen again.
        """
        gated: Choices | None = None
        report = self._first
        while True:
            choices = {name: hunt.choice() for name, hunt in self.hunts.items()}
            # An exemption changes nothing here: the gate lets a refused plugin through by itself.
            wanted = {name: to for name, to in choices.items() if to != self._installed[name].version}
            if wanted == gated:
                return choices, report
            try:
                report, gated = gate(wanted), wanted
            except Unusable as error:
                for name in error.names:
                    self.hunts[name].known[str(wanted[name])] = "unavailable"
                gated = None
            else:
                self._learn(report, wanted)

    def faults(self, result: PluginResult) -> list[Finding]:
        """The errors that the user does not have today, the version gate's aside."""
        new = (one for one in result.errors if (result.name, one.id) not in self._old)
        return [one for one in new if one.rule != version_gate.RULE.id]

    def _learn(self, report: Report, gated: Choices) -> None:
        results = {one.name: one for one in report.plugins}
        seen: dict[str, Outcome] = {}
        for name in (name for name in self._installed if name in results):
            if name in self.hunts or report.fails(results[name]) or self._is_newly_broken(results[name]):
                seen[name] = self._outcome(results[name])
        seen = self._deserved(seen, results, gated)
        new = [name for name in seen if name not in self.hunts]
        for name, offer in zip(new, parallel_map(self._offer, new), strict=True):
            self.hunts[name] = Hunt(results[name], offer)
        for name, outcome in seen.items():
            self.hunts[name].known[gated.get(name) or self._installed[name].version] = outcome

    def _is_newly_broken(self, result: PluginResult) -> bool:
        """A plugin that loses one that it needs fails on both hosts alike."""
        return result.verdict == "broken" and bool(self.faults(result))

    def _outcome(self, result: PluginResult) -> Outcome:
        if result.verdict == "unknown":
            return "unjudged"
        if self.faults(result) or result.verdict in ("regressed", "flaky"):
            return "fails"
        if result.doubt:
            return "unjudged"
        if any(one.rule == version_gate.RULE.id for one in result.errors):
            # With an error that it has today, it is worth an exemption only if the rest of it runs.
            runs = result.works_if_admitted or result.contributions or result.surfaces
            return "works-if-admitted" if runs else "fails"
        return "fails" if result.never_loads else "works"

    def _deserved(
        self, seen: dict[str, Outcome], results: dict[str, PluginResult], gated: Choices
    ) -> dict[str, Outcome]:
        """Without what another plugin may have caused. That shows again in the next gate, if it is true."""
        kept: dict[str, Outcome] = {name: one for name, one in seen.items() if one.startswith("works")}
        failed: set[str] = set()
        # Of two that clash only one need yield: a version on trial, or else the later in the profile.
        order = sorted(seen, key=gated.__contains__)
        for name in reversed(order):
            if seen[name] != "fails":
                continue
            partners = [_partners(one) for one in self.faults(results[name])]
            if partners and all(some & failed for some in partners):
                continue
            on_trial = [one for one in gated if gated[one] and partners and all(one in p for p in partners)]
            failed.add(on_trial[0] if on_trial and name not in gated else name)
        doubtful = [name for name, outcome in seen.items() if outcome == "unjudged"]
        if not failed:
            kept |= dict.fromkeys(doubtful, "unjudged")
        return kept | dict.fromkeys([name for name in seen if name in failed], "fails")


def _partners(finding: Finding) -> set[str]:
    named = finding.cause.plugin if finding.cause else None
    return {*finding.together_with, *([named] if named else [])}
