"""A catalogue's stored result in each form: root causes, the last run, the index and the badges."""

import json
import subprocess

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from dshrig.base.errors import InputError
from dshrig.checks.causes import UNCONFIRMED, Cause, Quote
from dshrig.cli import app
from dshrig.hosts.obtain import obtain
from dshrig.matrix.ranges import admitted
from dshrig.reports.json_file import write_json
from dshrig.reports.matrix import Cell
from dshrig.reports.model import Finding
from dshrig.reports.root_causes import root_causes
from dshrig.tools import toolchain

OLD, NEW = "0.1.0", "0.2.0"
VALIDATE = """
const { parseMarketIndex } = await import(process.argv[1])
const index = parseMarketIndex(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')), 'https://example.invalid/')
console.log(JSON.stringify(index.plugins.map(plugin => plugin.versions.map(one => one.engines.dsh))))
"""


@pytest.fixture
def render(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(matrix, line=""):
        write_json(matrix, tmp_path / "run.json")
        return CliRunner().invoke(app, f"render run.json {line}".split(), catch_exceptions=False).output

    return run


def with_cells(matrix, *cells):
    others = {(cell.plugin, cell.host): cell for cell in cells}
    return replace(matrix, cells=[others.get((cell.plugin, cell.host), cell) for cell in matrix.cells])


def test_errors_group_by_the_hosts_change_whatever_their_words(catalogue):
    def broken(name, rule, cause, baseline=OLD):
        error = Finding(rule=rule, severity="error", message='the service "jobs"', advice="", cause=cause)
        return Cell(plugin=name, host=NEW, verdict="broken", findings=[error], compared_with=baseline)

    thrown = Cause("throws", error=Quote("ctx.settings.register is not a function"))
    matrix = with_cells(
        catalogue(12),
        broken("p2", "apply-failed", thrown),
        broken("p3", "apply-failed", Cause("throws", error=Quote("its own bug"))),
        broken("p6", "pending-inject", None),
        broken("p7", "pending-inject", Cause("waits", services=("jobs",)), baseline=None),
    )
    assert [
        (one.is_new, bool(one.change), one.name, one.rules, one.plugins) for one in root_causes(matrix)
    ] == [
        (True, True, "settings.register", ["apply-failed", "removed-api"], ["p1", "p2", "p5", "p9"]),
        (True, True, "jobs", ["pending-inject"], ["p0", "p4", "p8"]),
        (True, False, "", ["apply-failed"], ["p3"]),
        (True, False, "", ["pending-inject"], ["p6"]),
        (False, False, "jobs", ["pending-inject"], ["p7"]),
    ]


def test_errors_that_name_no_change_group_by_words_that_several_plugins_share(catalogue):
    def broken(name, *texts, named=()):
        causes = [*(Cause("throws", error=Quote(text)) for text in texts), *named]
        errors = [Finding(rule="crash", severity="error", message="", advice="", cause=one) for one in causes]
        return Cell(plugin=name, host=NEW, verdict="broken", findings=errors, compared_with=OLD)

    slip = "Cannot read properties of undefined (reading 'length')"
    cells = [
        broken("p0", "p0: transport failure for /p0/get: HTTP 405"),
        broken("p1", "p1: transport failure for /other/put: HTTP 405"),
        broken("p2", slip),
        broken("p3", slip, "its own bug"),
        broken("p4", slip, named=[Cause("waits", services=("jobs",))]),
    ]
    assert [(one.what, one.name, one.plugins) for one in root_causes(replace(catalogue(5), cells=cells))] == [
        ("", "", ["p2", "p3"]),
        ("error", "…: transport failure for …: HTTP 405", ["p0", "p1"]),
        ("service", "jobs", ["p4"]),
    ]


def test_an_unconfirmed_fault_counts_only_under_a_cause_that_another_plugin_proves(catalogue):
    def broken(name, error, *unconfirmed):
        first = Finding(rule="crash", severity="error", message="", advice="", cause=error)
        notes = [replace(first, severity="note", cause=one, remedy=UNCONFIRMED) for one in unconfirmed]
        return Cell(plugin=name, host=NEW, verdict="broken", findings=[first, *notes], compared_with=OLD)

    jobs, mail, news = (Cause("waits", services=(name,)) for name in ("jobs", "mail", "news"))
    cells = [broken("p0", jobs), broken("p1", mail, jobs, news, Cause("stuck")), broken("p2", mail, news)]
    assert [(one.name, one.plugins) for one in root_causes(replace(catalogue(3), cells=cells))] == [
        ("jobs", ["p0", "p1"]),
        ("mail", ["p1", "p2"]),
    ]


def test_each_form_leads_with_the_causes_and_the_terminal_stays_short(catalogue, render, tmp_path):
    output = render(catalogue(401), "--json o.json --markdown o.md")
    assert "101 plugins  DSH removed the service jobs" in output
    assert len(output.splitlines()) < 30
    assert "**101 plugins:** DSH removed the service jobs" in (tmp_path / "o.md").read_text("utf-8")
    causes = json.loads((tmp_path / "o.json").read_bytes())["causes"]
    assert [(one["change"]["kind"], len(one["plugins"])) for one in causes] == [
        ("service-removed", 101),
        ("service-member-removed", 100),
    ]


def test_only_sure_cells_count_as_newly_broken_or_mended(catalogue, render, tmp_path):
    now = catalogue(5)
    verdicts = {"p0": "pass", "p1": "unknown", "p2": "refused", "p3": "flaky"}
    last = with_cells(now, *(Cell(plugin=name, host=NEW, verdict=one) for name, one in verdicts.items()))
    write_json(last, tmp_path / "last.json")

    assert "1 plugin  Newly broken on 0.2.0" in render(now, "--since last.json --json o.json")

    since = json.loads((tmp_path / "o.json").read_bytes())["since"]
    assert {key: [one["plugin"] for one in since[key]] for key in since} == {
        "broken": ["p0"],
        "mended": ["p2"],
    }


def test_a_new_release_is_compared_with_the_one_before(catalogue, render, tmp_path):
    now = catalogue(4)
    write_json(replace(now, hosts=now.hosts[:1], cells=now.cells[::2]), tmp_path / "last.json")
    assert "2 plugins  Newly broken on 0.2.0 (against 0.1.0 then)" in render(now, "--since last.json")


def test_badges_say_how_each_does_on_the_newest_host_and_stay_in_their_folder(catalogue, render, tmp_path):
    matrix = catalogue(4, names=["a", "../out", "@s/b", "c"])
    render(with_cells(matrix, Cell(plugin="c", host=NEW, verdict="unknown")), "--badges b")
    badges = {
        path.relative_to(tmp_path).as_posix(): tuple(json.loads(path.read_bytes()).values())
        for path in tmp_path.rglob("*.json")
        if path.name != "run.json"
    }
    assert badges == {
        "b/a.json": (1, "DSH", "broken on 0.2.0, works on 0.1.0", "orange"),
        "b/@s/b.json": (1, "DSH", ">=0.1.0 <=0.2.0", "brightgreen"),
        "b/c.json": (1, "DSH", "not judged on 0.2.0", "lightgrey"),
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--since last.json --json last.json", "is read by"),
        ("--write-index run.json", "named twice"),
        ("--write-index new.json", "needs a market index"),
        ("--badges .", "is no badge"),
        ("--badges last.json", "Cannot write badges"),
    ],
)
def test_no_input_is_written_over(catalogue, render, tmp_path, line, words):
    write_json(matrix := catalogue(1, names=["last"]), tmp_path / "last.json")
    with pytest.raises(InputError, match=words):
        render(matrix, line)
    assert json.loads((tmp_path / "last.json").read_bytes())["cells"]


@pytest.mark.real_host
def test_upstreams_validator_accepts_the_proven_ranges(catalogue, render, tmp_path):
    matrix = with_cells(
        catalogue(5),
        Cell(plugin="p1", host=OLD, verdict="broken"),
        Cell(plugin="p3", host=NEW, verdict="refused", works_if_admitted=True),
        Cell(plugin="p4", host=NEW, verdict="unknown"),
    )
    versions = [
        {"version": version, "publishTimestamp": 1, "source": {"type": "npm"}, "engines": {"dsh": "*"}}
        for version in ("0.9.0", "1.0.0")
    ]
    plugins = [{"name": plugin.name, "versions": versions} for plugin in matrix.plugins]
    (tmp_path / "in.json").write_text(json.dumps({"format": 1, "title": "插件", "plugins": plugins}))
    render(matrix, "--index in.json --write-index out.json")
    validator = (
        obtain("0.2.1-rc.2").packages["@deepseek-ai/dsh-plugin-market-index"].directory / "lib/index.js"
    )

    read = subprocess.check_output([toolchain.node(), "-e", VALIDATE, validator.as_uri(), "out.json"])

    newest, older = zip(*json.loads(read), strict=True)
    assert (newest, set(older)) == ((OLD, "<0.0.0-0", f">={OLD} <={NEW}", OLD, "*"), {"*"})
    assert admitted(["0.0.0-0", OLD], [[newest[1]]]) == [[]]
