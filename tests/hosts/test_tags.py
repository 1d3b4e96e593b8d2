"""A tag means what npm says today, or nothing."""

import json

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import silent
from dshrig.bisect.releases import Releases
from dshrig.hosts.obtain import obtain
from dshrig.hosts.releases import Catalogue
from dshrig.matrix import columns
from dshrig.matrix.ranges import with_results
from dshrig.portability.pins import pinned_host
from dshrig.reports.matrix import Cell, Support
from dshrig.reports.model import HostSummary
from dshrig.trial.control import Control
from dshrig.trial.observation import Observation

DSH = "@deepseek-ai/dsh"
NPM, PYPI = "/@deepseek-ai", "/simple"


@pytest.fixture
def tagged(registry, runtime_script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(columns, "control_of", lambda *_: Control(Observation(ending="ready")))
    for version, tag in {"0.2.0": "old-line", "0.3.0": "latest", "0.4.0": "next"}.items():
        registry.add_npm(DSH, version, tag=tag)
        registry.add_wheel(version, runtime_script(version))
    registry.add_wheel("0.5.0", runtime_script("0.5.0"))
    return registry


@pytest.mark.parametrize(
    ("spec", "version"),
    [("latest", "0.3.0"), ("pypi:latest", "0.3.0"), ("Next", "0.4.0"), ("old-line", "0.2.0")],
)
def test_a_tag_gives_the_wheel_of_the_version_that_npm_names(tagged, spec, version):
    assert pinned_host(spec, silent) == f"pypi:{version}"


def test_a_tag_that_moves_back_is_followed(tagged):
    assert obtain("latest").version == "0.3.0"
    tagged.add_npm(DSH, "0.2.0")
    assert obtain("latest").version == "0.2.0"


@pytest.mark.real_host
def test_npm_serves_a_tag_where_no_wheel_of_that_version_can_be_had(pnpm, tagged):
    tagged.failing = (PYPI,)
    assert pinned_host("latest", silent) == "npm:0.3.0"
    tagged.failing = ()
    tagged.add_npm(DSH, "0.3.1")
    assert pinned_host("latest", silent) == "npm:0.3.1"
    assert pinned_host("npm:old-line", silent) == "npm:0.2.0"
    with pytest.raises(Unavailable, match=r"0\.3\.1.*npm:latest"):
        obtain("pypi:latest")


def test_an_unknown_tag_is_bad_input_and_a_folder_comes_before_a_rare_one(tagged, tmp_path, package):
    with pytest.raises(InputError, match=r"nxet.*latest, next, old-line"):
        obtain("nxet")
    for name in ("old-line", "next"):
        package(tmp_path / name, DSH, "9.0.0", ["lib/bin.js"])
    assert [obtain(spec).version for spec in ("old-line", "next", "./next")] == ["9.0.0", "0.4.0", "9.0.0"]


@pytest.mark.parametrize("outage", ["refused", "server error"])
def test_no_cache_answers_for_a_registry_that_does_not(tagged, outage):
    """At the same address, since npm's own cache stands in for a registry that it has seen."""
    host = obtain("latest")
    if outage == "refused":
        tagged.shutdown()
        tagged.server_close()
    tagged.failing = (NPM,)
    with pytest.raises(Unavailable, match="`latest` is not known"):
        obtain("latest")
    assert obtain(host.version) == host


def test_every_command_exits_3_while_a_tag_is_not_known(tagged, dshrig, tmp_path):
    obtain("latest"), obtain("0.2.0")
    tagged.failing = (NPM,)
    for command in (
        "gate sample:healthy --from next",
        "check sample:healthy --host latest",
        "matrix sample:healthy --hosts latest",
        "bisect sample:healthy --good 0.2.0 --bad latest",
        "diff 0.2.0 latest",
        "replay latest",
        "hosts fetch latest",
    ):
        status, output = dshrig(*command.split())
        assert (status, "`latest` is not known" in output) == (3, True), (command, output)
    (tmp_path / "test_it.py").write_text("def test_it(dsh_host): pass\n")
    status, output = dshrig("--dsh-host=latest", "test_it.py", module="pytest")
    assert (status, "`latest` is not known" in output) == (1, True), output


def test_the_list_shows_the_tags_and_exits_3_when_it_is_stale(tagged, dshrig):
    status, output = dshrig("hosts", "--available")
    assert (status, "0.3.0 pypi, npm (latest) 0.4.0 pypi, npm (next) 0.5.0 pypi" in output) == (0, True)
    tagged.failing = (NPM,)
    status, output = dshrig("hosts", "--available")
    assert (status, "0.3.0 pypi, npm 0.4.0" in output) == (3, True)


def test_a_matrix_and_a_bisection_pin_what_a_tag_gave(tagged):
    found, _ = columns.columns_of(["next", "latest", "old-line"], silent)
    assert [column.spec for column in found] == ["pypi:0.2.0", "pypi:0.3.0", "pypi:0.4.0"]
    history = Releases("old-line", "next", silent)
    assert [history.build(name).spec for name in history.line[::2]] == ["pypi:0.2.0", "pypi:0.4.0"]


@pytest.mark.parametrize("silent_one", [NPM, PYPI])
def test_all_is_not_known_from_a_last_list(tagged, silent_one):
    Catalogue(silent).releases()
    tagged.failing = (silent_one,)
    with pytest.raises(Unavailable, match="`all` is not known"):
        columns.columns_of(["all"], silent)


def test_an_index_with_no_wheel_for_this_platform_has_answered(registry):
    registry.add_npm(DSH, "0.3.0")
    page = b'<a href="/deepseek_harness_runtime_bin-0.3.0-py3-none-elsewhere.whl">wheel</a>'
    registry.pages["/simple/deepseek-harness-runtime-bin/"] = page
    catalogue = Catalogue(silent)
    assert ([release.version for release in catalogue.releases()], catalogue.failures) == (["0.3.0"], {})


@pytest.mark.parametrize(("lost", "engines"), [("latest", None), ("0.5.0", ">=0.2.0 <=0.4.0")])
def test_no_range_is_offered_around_a_tag_that_is_not_known(lost, engines):
    hosts = [HostSummary(role="target", requested=one, version=one) for one in ("0.2.0", "0.4.0")]
    cells = [Cell(plugin="a", host=host.name, verdict="pass") for host in hosts]
    hosts.append(HostSummary(role="target", requested=lost, problem="No network."))
    assert with_results(Support(name="a", version="1.0.0"), hosts, cells).engines == engines


@pytest.mark.parametrize(("target", "is_noted"), [("latest", True), ("next", False), ("0.3.0", False)])
def test_a_gate_says_when_a_tag_leads_back(tagged, dshrig, tmp_path, target, is_noted):
    dshrig("gate", "sample:healthy", "--from", "0.4.0", "--to", target, "--json", "report.json")
    notes = json.loads((tmp_path / "report.json").read_bytes())["notes"]
    assert any("older than" in note for note in notes) == is_noted
