"""Input at and past the limits of docs/limits.md."""

import gzip
import tarfile

import pytest

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import parse_manifest
from dshrig.inputs.user_files import MAX_DEPTH, parse_json
from dshrig.javascript.graph import ModuleGraph
from dshrig.plugins.patch import PatchPastLimit, parse_patch
from dshrig.plugins.plugin import PackageCopy, read_plugin
from dshrig.plugins.sources import locate
from dshrig.plugins.tarball import unpack
from dshrig.plugins.user_profile import read_profile

LAUGHS = "- &0 [a]\n" + "".join(f"- &{n + 1} [*{n}, *{n}, *{n}]\n" for n in range(40))


def nested(levels):
    return "[" * levels + "1" + "]" * levels


def test_nesting_is_read_up_to_the_limit():
    assert parse_json(nested(MAX_DEPTH), "a.json")
    assert parse_patch(nested(MAX_DEPTH).encode()) == []
    with pytest.raises(InputError, match=r"a\.json is too deep"):
        parse_json(nested(MAX_DEPTH + 1), "a.json")
    with pytest.raises(PatchPastLimit, match="too deeply"):
        parse_patch(nested(MAX_DEPTH + 1).encode())


@pytest.mark.parametrize(
    ("start", "opening", "closing"),
    [
        ("", "[", "]"),
        ("", "[", ""),
        ("", "[\n", "]"),
        ("", "- ", ""),
        ("", "? ", ""),
        ("- ", "{", "}"),
        ("- ", '{"a":', "}"),
        ("- ", "[{", "}]"),
        ("- id: a\n  config: ", "[", "]"),
        ("- !!js ", "[", "]"),
    ],
)
def test_a_patch_nested_far_past_the_limit_is_bad_input(tmp_path, start, opening, closing):
    manifest = '{"name": "demo", "version": "1.0.0", "dsh": {"bundle": {"patch": "cordis.patch.yml"}}}'
    (tmp_path / "package.json").write_text(manifest)
    (tmp_path / "cordis.patch.yml").write_text(f"{start}{opening * 100_000}1{closing * 100_000}")
    for read in (
        lambda: locate(str(tmp_path)),
        lambda: read_plugin("demo", {"node_modules/demo": PackageCopy("demo", "1", tmp_path)}),
        lambda: read_profile(tmp_path, []),
    ):
        with pytest.raises(InputError, match="the limit is 64 levels"):
            read()


@pytest.mark.parametrize("number", ["NaN", "1e999", "9" * 5000], ids=len)
def test_a_number_that_cannot_be_passed_on_is_refused(number):
    with pytest.raises(InputError, match="number"):
        parse_manifest(f'{{"a": {number}}}'.encode(), "package.json")


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (LAUGHS, "each use of an alias"),
        (f"- &a {'x' * 2**20}\n" + "- *a\n" * 9, "each use of an alias"),
        ("- &0 []\n" + "".join(f"- &{n + 1} [*{n}]\n" for n in range(99)), "too deeply"),
        ("- config: &a {b: *a}", "alias inside"),
    ],
    ids=["wide", "long", "deep", "endless"],
)
def test_a_plugin_whose_aliases_outgrow_the_limits_is_refused(tmp_path, patch, cause):
    (tmp_path / "package.json").write_text('{"dsh": {"bundle": {"patch": "a.yml"}}}')
    (tmp_path / "a.yml").write_text(patch)
    with pytest.raises(InputError, match=f"demo: a.yml .*{cause}"):
        read_plugin("demo", {"node_modules/demo": PackageCopy("demo", "1", tmp_path)})


def header(name, size=0, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (header("/package/a"), "leaves its folder"),
        (header("\\\\server\\share\\a"), "leaves its folder"),
        (header("package/.. /a"), "leaves its folder"),
        (header("package/" + "a/" * 1500 + "b"), "deeper than the limit"),
        (header("package/a", 2**31), "more than the limit"),
        (header("package/a", -512), "not a whole"),
        (header("a", 2**21, tarfile.XHDTYPE) + bytes(2**21) + header("package/a"), "not a whole"),
        (header("a", 0, tarfile.XHDTYPE) * 2000, "not a whole"),
    ],
    ids=["absolute", "unc", "dots", "deep", "large", "backwards", "large header", "endless headers"],
)
def test_a_tarball_is_refused_at_its_bad_entry(tmp_path, entry, cause):
    (tmp_path / "a.tgz").write_bytes(gzip.compress(header("package/package.json") + entry + bytes(1024)))
    with pytest.raises(InputError, match=cause):
        unpack(tmp_path / "a.tgz", tmp_path / "out", "a.tgz")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["package.json"]


def test_exports_are_found_through_any_nesting_and_any_number_of_ways(tmp_path):
    for n in range(60):
        (tmp_path / f"{n}.js").write_text(f'export * from "./{n + 1}.js"; export * from "./{n + 1}.js"')
    (tmp_path / "60.js").write_text(f"export default 1; export const {'[' * 2000}a{']' * 2000} = b")
    assert ModuleGraph(tmp_path, {}).exports(tmp_path / "0.js") == {"a"}
