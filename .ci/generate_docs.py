"""Write docs/rules.md and docs/requirements.md from the code. With --check, fail if they are out of date."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from dshrig.checks.registry import RULES
from dshrig.replay.suite import SUITES, Suite, list_requirements

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "`python .ci/generate_docs.py` writes this page."
# The last names nearly every rule in passing.
RULE_PAGES = (
    "browser.md",
    "aftermath.md",
    "turn.md",
    "calls.md",
    "silent.md",
    "config.md",
    "gating.md",
    "profiles.md",
)
COMMANDS = {"host": "dshrig replay HOST"}


def rules() -> Iterator[str]:
    samples = defaultdict(set)
    for path in (ROOT / "tests/rules/expected").glob("*.json"):
        for name, expected in json.loads(path.read_bytes()).items():
            for severity, rule, *_ in expected["findings"]:
                # A sample that only gets a note from a rule that can fail is a near miss of it.
                samples[rule, severity].add(f"`{name}`")
    pages = {name: (ROOT / "docs" / name).read_text("utf-8") for name in RULE_PAGES}
    yield f"# Rules\n\nWhat `gate`, `check` and `matrix` look for. Try a sample as `sample:NAME`.\n{NOTICE}\n"
    yield _row(["Rule", "What must hold", "Details", "Samples that trip it"])
    yield "|---|---|---|---|"
    for rule in sorted(RULES, key=lambda rule: rule.id):
        mentions = (f"\n| `{rule.id}` |", f"`{rule.id}`")
        page = next((name for words in mentions for name, text in pages.items() if words in text), None)
        if page is None:
            sys.exit(f"No page names the rule {rule.id}. Describe it where its stage is.")
        holds = rule.description + ". Needs a baseline" * rule.needs_baseline
        tripping = samples[rule.id, "error"] or samples[rule.id, "note"]
        yield _row([f"`{rule.id}`", holds, f"[{page[:-3]}]({page})", ", ".join(sorted(tripping))])


def requirements() -> Iterator[str]:
    yield "# Requirements\n\nAn id or its prefix goes with `--only`."
    yield f"[Conformance](conformance.md#tiers) explains tiers and needs. {NOTICE}"
    for folder in sorted({path.parent for path in SUITES.glob("*/test_*.py")}):
        command = COMMANDS.get(folder.name, f"dshrig conform {folder.name}")
        yield f"\n## `{command}`\n\n| Id | Tier | Statement |\n|---|---|---|"
        for one in list_requirements(Suite(folder=folder)):
            needs = "".join(f" Needs `{need}`." for need in one.needs)
            yield _row([f"`{one.id}`", str(one.tier), one.statement + needs])


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


for lines in (rules, requirements):
    path = ROOT / "docs" / f"{lines.__name__}.md"
    text = "\n".join(lines()) + "\n"
    if "--check" not in sys.argv:
        path.write_text(text, "utf-8", newline="\n")
    elif text != path.read_text("utf-8"):
        sys.exit(f"docs/{path.name} is out of date. Run `python .ci/generate_docs.py`.")
