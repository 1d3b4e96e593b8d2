"""What the matrix of a profile says to its operator, who chooses a release and mends no plugin."""

from dshrig.base.quoting import typed
from dshrig.reports.matrix import Cell, Matrix, ProfileSupport
from dshrig.reports.next_steps import Step


def answer(matrix: Matrix, profile: ProfileSupport) -> str:
    failing = failing_hosts(matrix)
    unjudged = [host for host in matrix.host_names if host not in (*profile.works_on, *failing)]
    groups = {"works on": profile.works_on, "fails on": failing, "could not be judged on": unjudged}
    parts = [f"{verb} {', '.join(hosts)}" for verb, hosts in groups.items() if hosts]
    return f"The profile {profile.name} {'; it '.join(parts)}"


def failing_hosts(matrix: Matrix) -> list[str]:
    return [
        host for host in matrix.host_names if any(cell.fails for cell in matrix.cells if cell.host == host)
    ]


def gist(cell: Cell) -> str:
    errors = [found for found in cell.findings if found.severity == "error"]
    if not (cell.fails and errors):
        return cell.reason or ""
    company = f" Only beside {', '.join(errors[0].together_with)}." if errors[0].together_with else ""
    return f"{errors[0].message}{company}{f' ({len(errors) - 1} more: see --verbose.)' if errors[1:] else ''}"


def steps(matrix: Matrix, profile: ProfileSupport) -> list[Step]:
    names, failing = matrix.host_names, failing_hosts(matrix)
    best = profile.works_on[-1] if profile.works_on else None
    found = [Step(f"{best} is the newest of these that needs no change.")] if best else []
    if failing and (best is None or names.index(failing[-1]) > names.index(best)):
        command = ["dshrig", "gate", "--profile", profile.name, "--to", failing[-1], "--plan"]
        found.append(Step(f"To see what a move to {failing[-1]} takes:", (typed(command),)))
    if any(cell.verdict == "unknown" for cell in matrix.cells):
        found.append(Step("Remove what kept some cells from being judged, as given above, and run again."))
    return found
