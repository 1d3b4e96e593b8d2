"""A bisection for people."""

from rich.console import Console
from rich.text import Text

from dshrig.bisect.model import Bisection
from dshrig.reports.inert import exact_line, one_line

_MAX_PATCH_COLUMNS = 200


def show_bisection(found: Bisection, console: Console) -> None:
    def say(text: str = "", style: str = "") -> None:
        # Never wrapped, so that a command can be copied whole.
        console.print(Text(exact_line(text), style), soft_wrap=True)

    def named(host: str) -> str:
        return f"{host[:10]} {found.titles.get(host, '')}".strip() if found.over == "commits" else host

    say(f"Last good  {named(found.last_good)}", "green")
    say(f"First bad  {named(found.first_bad)}", "bold red")
    if found.plugins:
        say(f"It breaks  {', '.join(found.plugins)}", "bold")
    if found.range[1:]:
        say(
            f"The break came with one of these {len(found.range)}, as only the last could be judged:",
            "yellow",
        )
        for host in found.range:
            say(f"  {named(host)}")
    say()
    say(f"Followed {one_line(str(found.finding))}")
    for number, other in enumerate(found.findings, start=1):
        if other != found.finding:
            say(f"  --finding {number} follows {one_line(str(other))}", "dim")
    for step in found.skipped:
        say(f"Skipped {named(step.host)}: {one_line(step.reason or '')}", "yellow")
    for note in found.notes:
        say(one_line(note))
    if found.changes or found.patch:
        say()
        say("What changed", "bold")
    for change in found.changes:
        home = f" in {change.module}" if change.module and change.module != change.name else ""
        detail = f": {change.detail}" if change.action == "changed" and change.detail else ""
        moved = f", now in {' or '.join(change.moved_to)}" if change.moved_to else ""
        say(f"  {change.action} {change.subject} {change.name}{home}{detail}{moved}")
    for line in found.patch.splitlines():
        say(f"  {line[:_MAX_PATCH_COLUMNS]}", {"+": "green", "-": "red"}.get(line[:1], ""))
    say()
    say(f"Whole diff  {found.diff_command}")
    say(f"Reproduce   {found.reproduce}")
    say(f"Tried {len(found.steps)} {found.over}.", "dim")
