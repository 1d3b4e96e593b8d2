"""The host's words in comparisons and selectors."""

import pytest

from dshrig.checks.api.catalogue import Entry
from dshrig.checks.api.words import lost_words
from dshrig.javascript.source import Source

WORDS = {
    "tool/old": Entry("removed", "event"),
    "tool/new": Entry("added", "event"),
    "data-old": Entry("removed", "attribute"),
}


@pytest.mark.parametrize(
    ("code", "lost"),
    [
        ("if (event.type === 'tool/old') hear()", ["tool/old"]),
        ("switch (type) { case 'tool/old': hear() }", ["tool/old"]),
        ("style.textContent = `a {}\n[data-old] b { color: red }`", ["data-old"]),
        ("if (type === 'tool/old' || type === 'tool/new') hear()", []),
        ("log('tool/old') // type === 'tool/old'", []),
        ("document.querySelector('[data-old], [data-kept]')", []),
        ("style('[data-old] {}'); h('p', { 'data-old': true })", []),
        ("style('[data-old] {}'); box.dataset.old = ''", []),
    ],
)
def test_a_word_is_lost_where_it_is_the_hosts_and_nothing_stands_beside_it(tmp_path, code, lost):
    (path := tmp_path / "index.js").write_text(code, "utf-8")
    assert [word for _, word, _ in lost_words([Source(tmp_path, path)], WORDS)] == lost
