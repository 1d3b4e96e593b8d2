import json
from itertools import compress, product

import pytest

from dshrig.hosts.obtain import obtain
from dshrig.inputs.manifest import parse_manifest
from dshrig.matrix.ranges import admitted, engines_for
from dshrig.plugins.requirements import requirements
from dshrig.process import tree
from dshrig.tools import toolchain

HOSTS = ["0.1.0-rc.8", "0.1.2-alpha.3", "0.1.2-alpha.10", "0.1.2-rc.1", "0.1.2", "0.2.0-rc.1", "0.2.1-rc.2"]
OUTSIDE = ["0.1.0-rc.7", "0.2.1-rc.3", "0.2.1"]
SUBSETS = [list(compress(HOSTS, picks)) for picks in product((1, 0), repeat=len(HOSTS))][:-1]
TOOLS, CORE = "@deepseek-ai/dsh-tools", "@deepseek-ai/dsh"
DECLARED = [
    ({}, HOSTS),
    ({"peerDependencies": {TOOLS: "<0.2.0"}}, HOSTS[:6]),
    ({"peerDependencies": {TOOLS: "^0.1.2-rc.1", CORE: "0.1.2 || 0.2.1-rc.2"}}, ["0.1.2"]),
    (
        {"peerDependencies": {TOOLS: "workspace:^", "@deepseek-ai/dshx": "9", "@deepseek-ai/cordis": "9"}},
        HOSTS,
    ),
    ({"peerDependencies": {TOOLS: "9"}, "engines": {"dsh": ">=0.2.0-0"}}, HOSTS[5:]),
    ({"engines": {"node": "9"}}, HOSTS),
    ({"engines": {"dsh": " "}}, []),
    ({"engines": {"dsh": "junk"}}, []),
]


def test_the_range_to_write_admits_exactly_the_working_hosts():
    assert admitted(HOSTS + OUTSIDE, [[engines_for(HOSTS, working)] for working in SUBSETS]) == SUBSETS


def test_there_is_no_range_where_none_could_be_exact():
    assert engines_for(HOSTS, []) is None
    assert engines_for(["0.1.2", "0.1.2+post.1"], ["0.1.2"]) is None


def test_a_host_that_could_not_be_had_is_a_gap():
    assert engines_for(["0.1.0", "npm:0.1.1", "0.1.2"], ["0.1.0", "0.1.2"]) == "0.1.0 || 0.1.2"


def test_the_declared_range_is_read_as_the_gate_reads_it():
    demands = [requirements(parse_manifest(json.dumps(fields).encode(), "test"))[1] for fields, _ in DECLARED]
    assert admitted(HOSTS, demands) == [hosts for _, hosts in DECLARED]


@pytest.mark.real_host
def test_the_real_version_gate_agrees(tmp_path, request):
    cases = DECLARED + [({"engines": {"dsh": engines_for(HOSTS, working)}}, working) for working in SUBSETS]
    question = tmp_path / "question.json"
    question.write_text(json.dumps({"versions": HOSTS, "manifests": [fields for fields, _ in cases]}))
    gate = obtain("0.2.1-rc.2").packages["@deepseek-ai/dsh-app-boot"].directory / "lib/index.js"
    command = [toolchain.node(), request.path.with_name("ask_gate.mjs"), gate.as_uri(), question]

    result = tree.run(command, cwd=tmp_path, env={}, timeout=120)

    assert json.loads(result.stdout or "null") == [hosts for _, hosts in cases], result.stderr
