import io
import re

import pytest
from msgspec.structs import replace
from rich.cells import cell_len
from rich.console import Console

from dshrig.reports.matrix import Matrix
from dshrig.reports.matrix_terminal import show_matrix
from dshrig.reports.model import Finding, HostSummary, PluginResult
from dshrig.reports.terminal import show_report
from dshrig.reports.wording import conclusion


def shown(report, encoding="utf-8", width=80, terminal=False, verbose=False):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, newline="")
    colours = "standard" if terminal else None
    console = Console(file=stream, width=width, color_system=colours, legacy_windows=False, _environ={})
    (show_matrix if isinstance(report, Matrix) else show_report)(report, console, verbose=verbose)
    return stream.buffer.getvalue().decode(encoding)


def only(report, *verdicts, **changes):
    return replace(report, plugins=[p for p in report.plugins if p.verdict in verdicts], **changes)


def test_every_verdict(report, snapshot):
    assert shown(report) == snapshot


def test_check_on_a_host_that_could_not_be_had(report, snapshot):
    host = HostSummary(role="target", requested="latest", problem="The download failed. Check the network.")
    checks = [replace(check, ran=False, reason="The host did not boot.") for check in report.checks]
    changes = {"command": "check", "baseline": None, "target": "latest", "isolation": [], "trials": 0}
    assert shown(only(report, "unknown", hosts=[host], checks=checks, **changes)) == snapshot


def test_a_matrix(grid, snapshot):
    assert shown(grid(3)) == snapshot


def test_one_cause_is_explained_once_and_keeps_all_its_places(report):
    def plugin(name, *lines):
        finding = Finding(rule="rule", severity="error", message="Gone.", file=f"{name}.js", advice="Move.")
        findings = [replace(finding, line=line) for line in lines] + [
            replace(finding, message=f"Only {name}.")
        ]
        return PluginResult(name=name, version="1", verdict="regressed", findings=findings)

    output = shown(replace(report, plugins=[plugin("a", 1, 2), plugin("b", 3)]))
    assert "  error rule  a.js:1\n  error rule  a.js:2\n        Gone.\n" in output
    assert "  error rule  b.js:3\n        The same as for a, above.\n" in output
    assert [output.count(text) for text in ("Gone.", "Only a.", "Only b.")] == [1, 1, 1]


@pytest.mark.parametrize("is_matrix", [False, True])
def test_verbose_adds_repairs_and_rules_and_nothing_unchecked_needs_it(report, grid, is_matrix):
    host = HostSummary(role="target", requested="1", notes=["A repair."], problem="No boot.")
    result = replace(grid(1) if is_matrix else report, hosts=[host], checks=report.checks, isolation=[])
    brief, verbose = shown(result), shown(result, verbose=True)
    for text in ("A repair.", "missing-export, apply-failed"):
        assert (text in brief, text in verbose) == (False, True)
    for text in ("No boot.", "client-boot: No browser", "None was in force."):
        assert text in brief


def test_a_doubt_shows_whatever_the_verdict(report):
    plugin = PluginResult(name="a", version="1", verdict="regressed", doubt="No turn ran.")
    assert "Not fully checked: No turn ran." in shown(replace(report, plugins=[plugin]))


@pytest.mark.parametrize(
    ("verdict", "admitted", "ending"),
    [
        ("pass", None, "You can move to 0.1.2-rc.1"),
        ("refused", True, "Admit 0.1.2-rc.1"),
        ("refused", False, "Update these"),
        ("unknown", None, "Stay on 0.1.0-rc.8"),
    ],
)
def test_it_ends_with_what_to_do(report, verdict, admitted, ending):
    plugin = PluginResult(name="a", version="1", verdict=verdict, works_if_admitted=admitted)
    assert ending in shown(replace(report, plugins=[plugin])).partition("\nWhat to do\n")[2]


def test_colour_is_all_that_a_terminal_adds(report):
    coloured = shown(report, terminal=True)
    assert coloured != shown(report)
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == shown(report)


def test_only_a_long_place_runs_past_80_columns_and_it_stays_whole(report):
    (long_line,) = [line for line in shown(report).splitlines() if cell_len(line) > 80]
    assert long_line.endswith(" lib/features/session notes/providers/markdown/renderers/inline-call.js:112")


@pytest.mark.parametrize(
    ("encoding", "expected"), [("cp936", "缺 \\U0001f600"), ("cp1252", "\\u7f3a \\U0001")]
)
def test_a_legacy_console_spells_out_what_it_cannot_show(saying, encoding, expected):
    assert expected in shown(saying("缺 \U0001f600"), encoding)


@pytest.mark.parametrize("text", ["[bold]x[/]", "[/nothing]", ":smile:", "std::vector", "listen ::1"])
def test_ordinary_text_is_shown_as_written(saying, text):
    assert f"\n        {text}\n" in shown(saying(text))


@pytest.mark.parametrize(
    "character", "\x1b\x07\x08\r\x00\x7f\x9b\x85\u202e\u2066\u200b\u2028\ud800", ids=ascii
)
def test_characters_that_act_or_hide_are_spelled_out(saying, character):
    output = shown(saying(f"a{character}b"))
    assert character not in output
    assert ascii(f"a{character}b")[1:-1] in output


@pytest.mark.parametrize("command", ["::error::x", "##[error]x", "##vso[task.complete]", "##teamcity[x]"])
def test_no_line_is_a_ci_command_wherever_it_wraps(saying, command):
    for text in (command, f"a\n  {command}", f"a\n\u3000{command}", f"{'a' * 79} {command}"):
        assert not re.search(r"^\s*::|##\w*\[", shown(saying(text)), re.MULTILINE)


@pytest.mark.parametrize("text", ["word " * 200_000, "line\n" * 100], ids=["long", "tall"])
def test_a_very_long_message_is_cut_and_says_so(saying, text):
    output = shown(saying(text))
    assert len(output) < 20_000
    assert "more characters in --json" in output


@pytest.mark.parametrize(
    ("command", "verdicts", "answer"),
    [
        ("gate", ["pass", "broken", "fixed"], "Nothing got worse"),
        ("gate", ["pass", "unknown"], "Cannot tell"),
        ("gate", ["flaky", "unknown"], "Not safe"),
        ("gate", [], "Cannot tell"),
        ("check", ["pass"], "No errors"),
        ("check", ["pass", "broken"], "Not ready"),
        ("check", ["pass", "unknown"], "Cannot tell"),
    ],
)
def test_the_last_sentence_answers_the_question(report, command, verdicts, answer):
    sentence = conclusion(only(report, *verdicts, command=command))
    assert sentence.startswith(answer)
    assert "1 check did not run" in sentence
