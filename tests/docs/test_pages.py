"""The manual's links lead somewhere, and its commands are ones that the CLI takes."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from dshrig.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
FENCED = re.compile(r"^```.*?\n(.*?)^```", re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text("utf-8")))
    for link in re.findall(r"\]\(([^):]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def unknown_words(page):
    for block in FENCED.findall(page.read_text("utf-8")):
        for line in re.findall(r"\bdshrig ([a-z].*)", block.replace("\\\n", " ")):
            command, words = get_command(app), shlex.split(line, comments=True)
            while hasattr(command, "commands") and words and not words[0].startswith("-"):
                if (name := words.pop(0)) not in command.commands:
                    yield name
                    break
                command = command.commands[name]
            known = {option for parameter in command.params for option in parameter.opts}
            named = {match[1] for word in words if (match := re.match(r"\[?(--[\w-]+)", word))}
            yield from named - known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_true_to_the_tree_and_the_cli(page):
    assert [*dead_links(page), *unknown_words(page)] == []


def test_dead_links_and_unknown_commands_are_seen(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A b\n[1](#a-b) [2](#c) [3](gone.md)\n```\ndshrig gate --to x --form y\ndshrig gat\n```\n"
    )
    assert [*dead_links(page), *unknown_words(page)] == ["#c", "gone.md", "--form", "gat"]


def test_both_readmes_give_the_same_commands():
    def commands(name):
        blocks = FENCED.findall((ROOT / name).read_text("utf-8"))
        return [line.partition("#")[0].strip() for block in blocks for line in block.splitlines()]

    assert commands("README.zh.md") == commands("README.md")


def test_the_readmes_link_every_page():
    for name in ("README.md", "README.zh.md"):
        linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / name).read_text("utf-8")))
        assert linked == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_rules_page_lists_no_near_miss():
    listed = set(re.findall(r"`([\w-]+)`(?=,| \|\n)", (ROOT / "docs/rules.md").read_text("utf-8")))
    assert {"lost-tool", "spins"} <= listed
    assert not listed & {"untidy-always", "either-event", "changing-context", "guarded-import"}


def test_the_help_lists_every_command_once():
    listed = re.findall(r"^  ([a-z]+)  ", CliRunner().invoke(app, ["--help"]).output, re.MULTILINE)
    assert sorted(listed) == sorted(get_command(app).commands)
