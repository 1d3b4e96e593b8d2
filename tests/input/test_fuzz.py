"""Any input gives a result or a refusal, and never another exception. DSHRIG_PROPERTIES=long tries more."""

import asyncio
import io
import json
import os
import shutil
import tarfile
import tomllib
from contextlib import suppress

import msgspec
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dshrig.base.errors import InputError
from dshrig.config.lines import key_lines
from dshrig.config.read import read_config
from dshrig.hosts.spec import parse_release
from dshrig.hosts.versions import npm_spelling, oldest_first
from dshrig.javascript.graph import ModuleGraph
from dshrig.plugins.patch import PatchError, parse_patch, patch_rows, split_inserts, write_patch
from dshrig.plugins.plugin import PackageCopy, read_plugin
from dshrig.plugins.secrets import redact
from dshrig.plugins.sources import locate
from dshrig.plugins.tarball import unpack
from dshrig.plugins.user_profile import read_profile
from dshrig.portability.scan import scan_package
from dshrig.process.marker import PREFIX
from dshrig.reference.adapter.lines import read_lines
from dshrig.reference.wolfram.supervisor.options import Options
from dshrig.reference.wolfram.supervisor.reclaim import reclaim
from dshrig.reference.wsl.guard import judge
from dshrig.reference.wsl.paths import translate_command
from dshrig.replay.baseline import read_baseline

IS_LONG = os.environ.get("DSHRIG_PROPERTIES") == "long"
fuzz = settings(max_examples=600 if IS_LONG else 50, derandomize=not IS_LONG, database=None, deadline=None)

ODD = ["", " ", "\n", "\r", "\t", "\0", "\ufeff", "\u2028", "文", "²", "٣", "😀", "\\", '"', "'", "9" * 5000]
PATHS = [".", "..", "/", "./a.js", "./*", "./\0", "./\ud800", "a.yml", "~nobody", "file://[", "x" * 5000]


def soup(pieces):
    return st.lists(st.sampled_from([*pieces, *ODD]), max_size=12).map("".join)


@st.composite
def damaged(draw, text, pieces=""):
    """A valid text with a few edits gets further into a parser than noise does."""
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(range(len(text) + 1)))
        inserted = draw(st.sampled_from([*pieces.split("|"), *ODD]))
        text = text[:at] + inserted + text[at + draw(st.sampled_from([0, 0, 1, 5])) :]
    return text


@st.composite
def retyped(draw, document):
    """The document with one value replaced."""
    document = parent = json.loads(json.dumps(document))
    while True:
        key = draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (parent[key] and isinstance(parent[key], dict | list) and draw(st.integers(0, 3))):
            value = draw(st.sampled_from([*PATHS, *ODD, None, True, -1, 2**70, 0.5, [], {}]))
            parent[key] = draw(st.sampled_from([value, value, [value], {".": value}]))
            return document
        parent = parent[key]


MANIFEST = {
    "name": "demo",
    "version": "1.0.0",
    "main": "a.js",
    "exports": {".": {"import": "./a.js"}, "./*": "./*.js"},
    "dependencies": {"b": "1"},
    "dsh": {"bundle": {"patch": ["a.yml"]}, "client": {"platform": "web"}, "profile": {"bundles": ["b"]}},
}
ROWS = [
    {"insert": [{"id": "a", "name": "./a.js", "inject": ["tools"], "config": {"apiKey": "sk-1"}}]},
    {"insert": [{"id": "g", "group": True, "config": [{"name": "demo", "inject": {"web": True}}]}]},
    {"id": "a", "disabled": True},
]
PATCH = (
    "- insert:\n    - &a {id: a, name: demo}\n- id: a\n  config:\n    token: !!js f('文')\n    b: [*a, 1]\n"
)
MODULE = """import d, { a as b, "c" as c } from "./a.js"; import * as e from "demo/x"; export * from "./b.js"
export const inject = ["tools"], { f, g: [h = 1] } = d; export { b as i }; export * as j from "node:fs"
export default class extends Service { static inject = { web: 1 }; #k = () => this.ctx[`l${b}`] }
export function apply({ tools, ...ctx }, n = 0x1) {
  for (const m of ["\\u0061"]) ctx.on(m, () => ctx.get?.(m)) }
"""
CONFIG = """format = 1
plugins = ["./a", 'b']
[config."a.b"]
c.d = [1, { e = 1979-05-27 }]
[[accept]]
rule = "hang"
reason = '''x'''
[[scenario]]
turn = "Hi"
plugin = "a"
[[scenario.calls]]
tool = "t"
[[Scenario]]
route = "/a"
headers = { a = "b" }
"""
patches = damaged(PATCH, "*a|&a |? |[|{|}|: |- |---\n|!!js |!x |<<: |#|%") | retyped(ROWS).map(json.dumps)


def write_package(folder, manifest=MANIFEST, patch=PATCH, module="export function apply() {}"):
    files = {"package.json": json.dumps(manifest), "a.yml": patch, "cordis.patch.yml": patch, "a.js": module}
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def read_every_way(folder):
    for read in (
        lambda: locate(str(folder)),
        lambda: read_plugin("demo", {"node_modules/demo": PackageCopy("demo", "1", folder)}),
        lambda: read_profile(folder, []),
        lambda: msgspec.json.encode(scan_package(folder)),
        lambda: msgspec.json.encode(scan_package(folder, "clat-v2")),
    ):
        with suppress(InputError):
            read()


@fuzz
@given(retyped(MANIFEST))
def test_manifests(folder, manifest):
    write_package(folder, manifest=manifest)
    read_every_way(folder)


@fuzz
@given(patches)
def test_patches(folder, text):
    write_package(folder, patch=text)
    read_every_way(folder)
    try:
        entries = parse_patch(text.encode())
    except PatchError:
        return
    parts = [part for entry in entries for part in split_inserts(entry)]
    redact(parts)
    before, after = (patch_rows(each, "") for each in (parts, parse_patch(write_patch(parts).encode())))
    assert [(row.id, row.module) for row in after] == [(row.id, row.module) for row in before]


@fuzz
@given(damaged(MODULE, "{|}|(|)|[|]|,|`|/*|*/|...|=>|.|ctx|type |\\u{110000}|\\ud800|\\x|%00|../|export "))
@example("import {Context as C")
@example(MODULE.removesuffix(") }\n"))
@example('export const inject = ["tools"], { f, g: [h = 1[ = d; export { b as i }; export *')
def test_modules(folder, text):
    write_package(folder, module=text)
    read_every_way(folder)
    graph = ModuleGraph(folder, {"demo": folder})
    graph.exports(folder / "a.js")
    assert all(1 <= found.line <= text.count("\n") + 1 for _, found, _ in graph.walk(folder / "a.js"))


@fuzz
@given(damaged(CONFIG, r'[|]|.|,|=|#|{|}|""|\u0000|\n|a.|[[accept]]|[config]|~'))
def test_config(folder, text):
    (folder / "dshrig.toml").write_bytes(text.encode())
    with suppress(InputError):
        read_config(folder / "dshrig.toml")


@fuzz
@given(st.lists(st.text("a.\"'\\ #=[文\t", max_size=4), min_size=1, max_size=4, unique=True))
def test_each_key_is_found_on_its_line(keys):
    text = "".join(f"[[t]]\n{json.dumps(key)} = '''\n[x]'''\n" for key in keys)
    lines = key_lines(text)
    for index, table in enumerate(tomllib.loads(text)["t"]):
        assert lines["t", index, *table] == 3 * index + 2


@fuzz
@given(soup(["a.b", "fail ", "format", ":", "1", "#"]).map(str.encode) | st.binary())
def test_baselines(folder, content):
    (folder / "known").write_bytes(content)
    with suppress(InputError):
        assert all(entry.split() == [entry] for entry in read_baseline(folder / "known"))


@fuzz
@given(st.sampled_from(["npm:0.1.2-rc.1", "v0.1.2a3.post1"]).flatmap(lambda v: damaged(v, "0|.|-|+|a|/|..")))
def test_host_specs(text):
    with suppress(InputError):
        if release := parse_release(text):
            assert not {*"/\\: \n\0"} & {*(release.version or release.tag)}
            if release.version:
                assert npm_spelling(release.version) == release.version
                assert oldest_first([release.version, "0.0.0-0"])[0] == "0.0.0-0"


@fuzz
@given(
    damaged(
        r"""declare -n r=a; a=(x {1..3}); cd /tmp; printf '%5s\x41' "${r[1]:-$1}" $'\101' ${2:1:2} |"""
        r""" xargs -I{} sh -c 'ls "C:\a b" \\wsl$\U\c' <<E >&2"""
        "\n$(case $a in b) echo -e `ls`;; esac)\nE\n",
        r"$|${|$(|}|)|;|<<|`|%|*|..|\U|\x|-|!|[|IFS=",
    )
)
def test_bash(command):
    assert judge(command) != ""
    with suppress(InputError):
        assert translate_command(command).count("\n") == command.count("\n")


@fuzz
@given(st.lists(st.sampled_from(["--grace-ms", "--state-dir", "--", "-h", "5"]) | soup(["--grace-ms=", "~"])))
def test_supervisor_options(arguments):
    with suppress(InputError):
        options = Options(arguments)
        assert 0 <= options.grace_ms < 2000
        assert options.command or options.wants_help


PROCESS = {"pid": 2**31 - 1, "started": 1, "image": "a"}
# Of another machine and another boot, so that no single change makes it speak of a process here.
RECORD = {"format": 1, "machine": "?", "boot": "?", "namespace": "?", "command": ["a"]}
RECORD |= {"marker": PREFIX + "0" * 16, "supervisor": PROCESS, "child": PROCESS}


@fuzz
@given(retyped(RECORD).map(json.dumps) | damaged(json.dumps(RECORD), "[|{|\\ud800"))
def test_supervisor_records(folder, text):
    (state := folder / "state").mkdir(exist_ok=True)
    (state / "tree-a.json").touch(0o600)
    (state / "tree-a.json").write_bytes(text.encode())
    (outcome,) = reclaim(state)
    assert outcome.result in ("foreign", "corrupt")


@fuzz
@given(st.lists(st.binary(max_size=9) | st.sampled_from(ODD).map(str.encode)).map(b"".join))
def test_the_adapter_finds_a_request_after_any_noise(folder, noise):
    async def lines(descriptor):
        return [line async for line in read_lines(descriptor)]

    (folder / "pipe").write_bytes(noise + '\n"文\u2028"\r\n'.encode())
    with (folder / "pipe").open("rb") as pipe:
        assert json.loads(asyncio.run(lines(pipe.fileno()))[-1]) == "文\u2028"


NAMES = ["package/", "package/", "a", "A", "/", "..", ".. ", "C:", "CON", "package.json"]


@fuzz
@given(st.lists(st.tuples(soup(NAMES), st.sampled_from(b"00012356SLxg")), max_size=4))
def test_tarballs(folder, entries):
    shutil.rmtree(yard := folder / "yard", ignore_errors=True)
    with tarfile.open(folder / "a.tgz", "w:gz") as archive:
        for name, kind in entries:
            member = tarfile.TarInfo(f"package/{name}")
            member.type, member.linkname, member.size = bytes([kind]), "..", 1
            archive.addfile(member, io.BytesIO(b"1"))
    (out := yard / "a" / "out").mkdir(parents=True)
    with suppress(InputError):
        unpack(folder / "a.tgz", out, "a.tgz")
    assert {path for path in yard.rglob("*") if out not in path.parents} == {out, out.parent}
    assert all(not path.is_symlink() and (path.is_file() or path.is_dir()) for path in out.rglob("*"))
