import io

from rich.console import Console

from dshrig.diff.model import Change, Diff, Gap
from dshrig.reports.diff_terminal import show_diff


def shown(changes, match=None, gaps=()):
    console = Console(file=io.StringIO(), width=120)
    show_diff(Diff(baseline="1", target="2", changes=changes, not_compared=list(gaps)), console, match)
    return console.file.getvalue()


def export(name, action, **fields):
    return Change(subject="export", action=action, name=name, package="p", module="p", **fields)


def test_thousands_of_additions_are_counted_until_one_is_asked_for():
    changes = [export("gone", "removed"), *(export(f"new{n}", "added") for n in range(3000))]
    text = shown(changes)
    assert len(text.splitlines()) < 20
    assert text.index("gone") < text.index("3000 in p")
    assert "new2999" in shown(changes, "NEW2999")
    assert "gone" not in shown(changes, "NEW2999")


def test_a_module_that_many_packages_lose_is_folded_and_names_them_all():
    names = [f"package-{n:03}" for n in range(200)]
    text = shown(
        [Change(subject="module", action="removed", name=f"{n}/x", package=n, module=f"{n}/x") for n in names]
    )
    assert len(text.splitlines()) < 50
    assert all(name in text for name in names)


def test_a_match_is_not_buried_under_gaps_about_other_things():
    changes = [export("freeze", "removed")]
    gaps = [Gap("freezer", "It does not load."), Gap("oven", "It is left out.")]
    text = shown(changes, "freeze", gaps)
    assert ("freezer" in text, "oven" in text, "1 other thing not compared" in text) == (True, False, True)
    assert "oven" in shown(changes, "bake", gaps)
    assert "oven" in shown(changes, None, gaps)


def test_private_members_are_only_counted():
    text = shown([export("_secret", "removed", private=True)])
    assert "_secret" not in text
    assert "1 change to private" in text


def test_a_hosts_text_stays_text():
    text = shown([export("\x1b]0;x\x07[red]##[error]", "removed")], gaps=[Gap("a", "::error::b")])
    assert "[red]" in text
    assert not any(active in text for active in ("\x1b", "\x07", "##[", " ::error"))
