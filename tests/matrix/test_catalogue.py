"""A catalogue with real downloads from loopback and real installs, judged on the simulator."""

import functools
import io
import json
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from dshrig.base.errors import InputError
from dshrig.gate.request import Request
from dshrig.hosts.host import Host
from dshrig.matrix import run, stream
from dshrig.matrix.columns import Column
from dshrig.matrix.index import Entry, read_index
from dshrig.matrix.merge import merge
from dshrig.matrix.shard import Shard
from dshrig.reports.model import HostSummary
from dshrig.tools.git import git

HOSTS = ("0.1.0", "0.2.0")
SPECS = ["a@1.0.0", "@b/c", "github:d/e#main", "f@>=1 <2"]


class Rig:
    def __init__(self, folder, monkeypatch, simulator):
        self.folder, self.simulator = folder, simulator
        self.files, self.conduct, self.batches, self.installed = [], {}, [], []
        self.before_batch = lambda job: None
        monkeypatch.delenv("DSHRIG_RERUN")
        monkeypatch.setattr("dshrig.matrix.journal.cache_file", folder.joinpath)
        monkeypatch.setattr(stream, "BATCH", 2)
        monkeypatch.setattr(run, "columns_of", lambda *_: (list(map(self._column, HOSTS)), []))
        monkeypatch.setattr(run, "run_batch", self._run)

    def add(self, name, manifest=None, **conduct):
        self.conduct[name] = conduct
        files = {
            "package.json": json.dumps(
                {"name": name, "version": "1.0.0", "dsh": {"bundle": {"patch": "p.yml"}}} | (manifest or {})
            ),
            "p.yml": f"- insert: [{{id: {name}, name: {name}}}]",
            "index.js": "export function apply() {}",
        }
        self.files.append(path := self.folder / f"{len(self.files)}.tgz")
        with tarfile.open(path, "w:gz") as archive:
            for file, text in files.items():
                member = tarfile.TarInfo(f"package/{file}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        return path

    def run(self, index="", beside=None, **request):
        (self.folder / "index").write_text(index)
        entries = read_index(
            self.folder / "index", map(str, self.files if beside is None else beside)
        ).entries
        gate = Request(baseline=None, target="")
        return run.run_matrix(run.MatrixRequest(gate=gate, hosts=[], entries=entries, **request))

    def _column(self, version):
        host = Host(version, "npm", self.folder, self.folder, True, {}, frozenset(), version)
        return Column(HostSummary(role="target", requested=version, version=version), host)

    def _run(self, job, request, plugins, *_):
        source = plugins[0].packages[f"node_modules/{plugins[0].name}"].source
        self.installed_in = source.parents[2]
        self.before_batch(job)
        self.batches.append(job.plugins)
        self.installed.append(source)
        conduct = {name: self.conduct[name] for name in job.plugins}
        return self.simulator.outcome(conduct, conduct, aborts=False, names=HOSTS)[0]


@pytest.fixture
def rig(tmp_path, monkeypatch, simulator):
    return Rig(tmp_path, monkeypatch, simulator)


@pytest.fixture
def address(tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def verdicts(matrix):
    return {name: {cell.verdict for cell in cells} for name, cells in matrix.rows().items()}


def market(*plugins):
    return json.dumps({"format": 1, "title": "T", "plugins": plugins})


def listed(name, *versions, **source):
    return {"name": name, "versions": [{"version": v, "source": {"type": "npm"} | source} for v in versions]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "\n".join(SPECS),
        "\r".join(SPECS),
        "# 插件\r\n\r\n" + "".join(f"  {spec}\xa0 # note\r\n" for spec in SPECS * 2),
        "".join(f'"{spec}",,\n' for spec in SPECS),
        json.dumps(SPECS, indent=1),
    ],
)
def test_a_list_reads_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert [entry.spec for entry in read_index(tmp_path / "list").entries] == SPECS


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# none", "names no plugin"),
        ('{"format": 2}', "format 1"),
        ("// note\n{}", "not valid JSON"),
        ("[1]", "in quotes"),
    ],
)
def test_what_is_no_index_is_refused(tmp_path, text, words):
    (tmp_path / "index").write_text(text)
    with pytest.raises(InputError, match=words):
        read_index(tmp_path / "index")


def test_a_market_index_gives_each_plugins_newest_version(tmp_path):
    git = {"type": "git", "url": "https://example.invalid/a/b", "commit": "a" * 40, "path": "p/q"}
    (tmp_path / "index").write_text(
        market(
            listed("a", "1.9.0", "1.10.0", "1.10.0-rc.1"), listed("b", "1.0.0", **git), listed("c", "^1"), 7
        )
    )
    a, b, *bad = read_index(tmp_path / "index").entries
    assert (a.spec, b.spec) == ("a@1.10.0", f"git+https://example.invalid/a/b.git#{'a' * 40}&path:/p/q")
    assert ["cannot be read" in entry.problem for entry in bad] == [True, True]


@pytest.mark.parametrize(
    "spec",
    [
        ".",
        "./p",
        "/p",
        "~/p",
        "C:\\p",
        "p.tgz",
        "file:p",
        "p@file:p",
        "p@..",
        "p@p.tgz",
        "git+file:///p",
        "*",
    ],
)
def test_an_entry_cannot_name_a_local_path(spec):
    with pytest.raises(InputError, match="this machine's files"):
        Entry(spec).source()


def test_a_name_is_a_package_even_beside_a_folder_of_that_name(tmp_path, monkeypatch):
    (tmp_path / "p").mkdir()
    monkeypatch.chdir(tmp_path)
    assert Entry("p").source().kind == "npm"


def test_what_cannot_be_had_costs_only_its_own_cells(rig, address, monkeypatch):
    monkeypatch.setattr(stream, "BATCH", 4)
    local = {"dependencies": {"x": f"git+{rig.folder.as_uri()}/x"}}
    for name, path in {
        "good": rig.add("good"),
        "liar": rig.add("other"),
        "nosy": rig.add("nosy", local),
    }.items():
        (rig.folder / name / "-").mkdir(parents=True)
        path.rename(rig.folder / name / "-" / f"{name}-1.0.0.tgz")
    entries = [listed(name, "1.0.0", registry=address) for name in ("good", "liar", "nosy")]

    matrix = rig.run(market(*entries, {"name": "bare"}), beside=[])

    assert verdicts(matrix) == {"good": {"pass"}} | {name: {"unknown"} for name in ("liar", "nosy", "bare")}
    assert "leads to other" in matrix.rows()["liar"][0].reason
    assert "this machine's disk" in matrix.rows()["nosy"][0].reason


def test_namesakes_junk_and_a_bug_do_not_end_the_run(rig):
    for name in ("twin", "twin", "cursed", "good", "junk"):
        rig.add(name)
    rig.files[-1].write_text("no tarball")
    rig.before_batch = lambda job: 1 / ("cursed" not in job.plugins)

    found = verdicts(rig.run())

    assert list(found.values()) == [{"pass"}, {"pass"}, {"unknown"}, {"pass"}, {"unknown"}]
    assert list(found)[:2] == ["twin", f"twin ({rig.files[1]})"]


def test_a_stopped_run_resumes_and_a_finished_one_does_not(rig):
    def stop(job):
        if "p4" in job.plugins:
            raise KeyboardInterrupt

    for number in range(6):
        rig.add(f"p{number}", fault="throws" if number == 1 else None)
    rig.before_batch = stop
    with pytest.raises(KeyboardInterrupt):
        rig.run()
    rig.before_batch, rig.batches = lambda job: None, []

    resumed = rig.run()

    assert rig.batches == [("p4", "p5")]
    assert rig.run().cells == resumed.cells
    assert len(rig.batches) == 4


def test_a_wave_is_removed_before_many_more_are_installed(rig):
    for number in range(10):
        rig.add(f"p{number}")
    held = []
    rig.before_batch = lambda job: held.append(sum(map(Path.exists, rig.installed)))
    assert rig.run().exit_code == 0
    assert (len(held), max(held) <= 1) == (5, True)


def test_a_repository_goes_with_its_wave(rig, monkeypatch, tmp_path):
    with tarfile.open(rig.add("cloned")) as archive:
        archive.extractall(tmp_path, filter="data")
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.invalid commit -qm one"):
        git(tmp_path / "package", *command.split())
    address = "https://example.invalid/cloned.git"
    settings = {"COUNT": "1", "KEY_0": f"url.{(tmp_path / 'package').as_uri()}.insteadOf", "VALUE_0": address}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    checkouts = []
    rig.before_batch = lambda job: checkouts.extend(rig.installed_in.glob("git-*/files/p.yml"))

    assert verdicts(rig.run(address, beside=[])) == {"cloned": {"pass"}}
    assert [path.exists() for path in checkouts] == [False]


def test_a_plugin_meets_what_it_needs_from_other_batches(rig):
    rig.add("top", needs=("middle-service",))
    rig.add("orphan", needs=("nothing",))
    rig.add("middle", needs=("db",), provides="middle-service")
    rig.add("stranger")
    rig.add("bottom", provides="db")

    found = verdicts(rig.run())

    assert found == {name: {"broken" if name == "orphan" else "pass"} for name in rig.conduct}
    assert rig.batches[-1] == ("top", "middle", "bottom")


def test_a_failing_plugin_meets_its_peer_and_not_an_optional_one(rig):
    peers = {"peer": "*", "extra": "*"}
    rig.add(
        "a",
        {"peerDependencies": peers, "peerDependenciesMeta": {"extra": {"optional": True}}},
        fault="throws",
    )
    for name in ("b", "peer", "extra"):
        rig.add(name)
    rig.run()
    assert rig.batches[2:] == [("a", "peer")]


def test_shards_install_only_their_share_and_blame_no_one_for_the_split(rig):
    rig.add("consumer", needs=("db",))
    rig.add("twin")
    rig.add("twin")
    rig.add("provider", provides="db")
    shards = {Path(f"{number}"): rig.run(shard=Shard(number, 2)) for number in (1, 2)}
    assert rig.batches == [("consumer", "twin"), ("twin", "provider")]

    merged = merge(shards)

    assert list(verdicts(merged).values()) == [{"unknown"}, {"pass"}, {"pass"}, {"pass"}]
    assert "needs provider" in merged.cells[0].reason
    half = merge({Path("2"): shards[Path("2")]})
    assert list(verdicts(half).values()) == [{"unknown"}, {"unknown"}, {"pass"}, {"pass"}]
