import pytest

from dshrig.base.errors import InputError
from dshrig.hosts.spec import ReleaseSpec, parse_release
from dshrig.hosts.versions import npm_spelling, oldest_first


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("0.1.2rc1", "0.1.2-rc.1"),
        (" V0.1.2-RC.1\r\n", "0.1.2-rc.1"),
        ("0.1.2-rc1", "0.1.2-rc.1"),
        ("0.1.2a3", "0.1.2-alpha.3"),
        ("1.0.0b2", "1.0.0-beta.2"),
        ("1.0.0", "1.0.0"),
        ("1.0.0.post1", "1.0.0+post.1"),
        ("1.0.0-preview.4", "1.0.0-preview.4"),
    ],
)
def test_any_spelling_gives_npms(text, version):
    assert npm_spelling(text) == version
    assert npm_spelling(version) == version


@pytest.mark.parametrize("text", ["", "1.0", "./0.1.2", "0.1.2/../x", "^0.1.2", "1.0.0-" + "a" * 10_000])
def test_other_text_is_no_release(text):
    assert parse_release(text) is None


def test_versions_sort_by_precedence():
    ordered = ["0.1.2-alpha.3", "0.1.2-rc.2", "0.1.2-rc.10", "0.1.2", "0.10.0-next.1"]
    assert oldest_first(reversed(ordered)) == ordered


def test_a_prefix_picks_the_registry():
    assert parse_release("NPM:v0.1.0rc8") == ReleaseSpec("0.1.0-rc.8", ("npm",))
    assert parse_release("Latest") == ReleaseSpec(None, ("pypi", "npm"), "latest")
    assert parse_release("npm:beta") == ReleaseSpec(None, ("npm",), "beta")
    with pytest.raises(InputError, match="names no version"):
        parse_release("pypi:--help")
