"""The words for a matrix of many plugins: its root causes, and what changed since an earlier run."""

from dataclasses import dataclass

from dshrig.reports import wording
from dshrig.reports.matrix import Matrix, RootCause, Shift
from dshrig.reports.root_causes import ERROR, root_causes


@dataclass(frozen=True)
class Group:
    title: str
    plugins: list[str]
    remark: str = ""

    @property
    def size(self) -> str:
        return wording.counted(len(self.plugins), "plugin")

    def sample(self, most: int) -> tuple[list[str], str]:
        """Its first plugins, and words for the rest."""
        return self.plugins[:most], f" and {len(self.plugins) - most} more" if self.plugins[most:] else ""


@dataclass(frozen=True)
class Summary:
    title: str
    groups: list[Group]


def summaries(matrix: Matrix) -> list[Summary]:
    """A few plugins that share no cause are best read one by one."""
    found = []
    if matrix.since:
        shifts = {"Newly broken": matrix.since.broken, "Newly mended": matrix.since.mended}
        groups = [group for title, those in shifts.items() for group in _shifted(title, those)]
        found.append(
            Summary(f"Since the last run{'' if groups else ', nothing broke or was mended'}", groups)
        )
    causes = matrix.causes or root_causes(matrix)
    if not matrix.profile and (matrix.is_catalogue or any(one.plugins[1:] and one.what for one in causes)):
        checks = {check.rule: check.description for check in matrix.checks}
        titles = {
            True: "What newer hosts break",
            False: "What fails on older hosts too, or with none to compare",
        }
        for is_new, title in titles.items():
            if groups := [_caused(one, checks) for one in causes if one.is_new == is_new]:
                found.append(Summary(title, groups))
    return found


def unjudged(matrix: Matrix) -> list[Summary]:
    """For a form that does not list the plugins."""
    reasons: dict[str, dict[str, None]] = {}
    for cell in matrix.cells:
        if cell.verdict == "unknown":
            reasons.setdefault(cell.reason or "", {})[cell.plugin] = None
    groups = [Group(reason, list(plugins)) for reason, plugins in reasons.items()]
    groups.sort(key=lambda group: -len(group.plugins))
    return [Summary("What could not be judged", groups)] if groups else []


def _shifted(title: str, shifts: list[Shift]) -> list[Group]:
    plugins: dict[tuple[str, str], list[str]] = {}
    for shift in shifts:
        plugins.setdefault((shift.host, shift.last_host), []).append(shift.plugin)
    return [
        Group(f"{title} on {host}", names, "" if host == last else f"against {last} then")
        for (host, last), names in plugins.items()
    ]


def _caused(cause: RootCause, checks: dict[str, str]) -> Group:
    hosts = f"on {', '.join(cause.hosts)}"
    thing = f"the {cause.what.replace('-', ' ')} {cause.name}"
    if cause.change:
        title = f"DSH {cause.change.action} {thing}"
    elif cause.what == ERROR:
        title = f"Plugins meet the error: {cause.name}"
    elif cause.what:
        title = f"Plugins miss {thing}"
    else:
        title = f'Plugins fail the check "{checks.get(cause.rules[0], cause.rules[0])}"'
    return Group(title, cause.plugins, f"{', '.join(cause.rules)}; {hosts}")
