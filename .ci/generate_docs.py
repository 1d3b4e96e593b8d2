"""Write docs/rules.md and docs/requirements.md from the code. With --check, fail if they are out of date."""

import re
import runpy
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from dshrig.checks.registry import RULES
from dshrig.replay.suite import SUITES, Suite, list_requirements

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "`python .ci/generate_docs.py` writes this page."
RULE_PAGES = ("checks.md", "config.md", "profiles.md", "security.md")
COMMANDS = {"host": "dshrig replay HOST"}


def rules() -> Iterator[str]:
    tested = runpy.run_path(str(ROOT / "tests/rules/test_samples.py"))
    faulty = defaultdict(set)
    for name, (rule, _) in tested["WRECKERS"].items():
        faulty[rule].add(name)
    for name, expected in tested["FAULTY"].items():
        for severity, rule, *_ in expected["findings"]:
            # A sample that only gets a note from a rule is a near miss of it.
            if severity == "error":
                faulty[rule].add(name)
    yield "# Rules\n\nThese are the rules of `gate`, `check` and `matrix`. Try a sample as `sample:NAME`."
    yield f"A rule without one gives only notes, or needs a profile. {NOTICE}\n"
    yield _row(["Rule", "What must hold", "Samples that fail it"])
    yield "|---|---|---|"
    for rule in sorted(RULES, key=lambda rule: rule.id):
        holds = rule.description + ". Needs a baseline" * rule.needs_baseline
        yield _row([f"[`{rule.id}`]({_section_on(rule.id)})", holds, _names(faulty[rule.id])])
    yield "\nThe other [samples](../fixtures/dshrig_fixtures/plugins) are near misses, or get only notes."


def _section_on(rule: str) -> str:
    """The link to the section that has the rule in a table, or else to the first that names it."""
    for words in (f"\n| `{rule}` |", f"`{rule}`"):
        for page in RULE_PAGES:
            before, found, _ = (ROOT / "docs" / page).read_text("utf-8").partition(words)
            if found:
                heading = re.findall(r"^#+ (.*)", before, re.MULTILINE)[-1]
                return f"{page}#{heading.lower().replace(' ', '-')}"
    sys.exit(f"No page names the rule {rule}. Describe it in docs/checks.md.")


def _names(samples: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(samples))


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
