import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dshrig.reports.markdown import write_markdown
from dshrig.reports.overview import overview_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`|\\*_~[]()<>!#$&:\n -\"'",
    *("```", "\n\n", "word", "<img src=x>", "![a](b)", "[^1]", "@someone", "#12", "GH-12", "&lt;", ":tada:"),
    *("https://example.test", "www.example.test", "me@example.test", "插件"),
]


def parsed(result, folder):
    write_markdown(overview_of(result), folder / "summary.md")
    blocks = PARSER.parse((folder / "summary.md").read_text(encoding="utf-8"))
    return blocks, [span for block in blocks for span in block.children or ()]


def markup(blocks, spans):
    return [token.type for token in (*blocks, *spans) if token.type not in ("text", "code_inline")]


@settings(deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "".join(pieces) + " end"))
@example(" ".join(PIECES))
@example("".join(PIECES))
def test_plugin_text_adds_no_markup_and_nothing_that_github_links(saying, grid, tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("markdown")
    for build in (saying, lambda text: grid(1, text)):
        blocks, spans = parsed(build(text), folder)
        assert markup(blocks, spans) == markup(*parsed(build("plain"), folder))
        prose = " ".join(span.content for span in spans if span.type == "text")
        assert not re.search(r"[@#$<`]|://|www\.|GH-\d|:\w+:", prose)


def test_a_matrix_keeps_its_ranges_whole(grid, tmp_path):
    _, spans = parsed(grid(1), tmp_path)
    assert {"^0.1.0 || >=0.2.0", ">=0.1.0 <0.3.0", "0.1.0 to 0.2.0"} <= {span.content for span in spans}


@pytest.mark.parametrize("earlier", [b"", b"earlier " * 100_000])
def test_a_summary_stays_under_the_limit_and_keeps_the_table(grid, tmp_path, monkeypatch, earlier):
    summary = tmp_path / "summary"
    summary.write_bytes(earlier)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    write_markdown(overview_of(grid(400, "插" * 800)), summary)
    content = summary.read_bytes()
    assert len(content) < 2**20
    assert content.startswith(earlier)
    assert content.count(b"| `plugin-") == 400
    assert b"**Not run:**" in content
    assert b"**Cut short**" in content
