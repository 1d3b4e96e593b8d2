"""Web providers as the tools `web_search` and `web_fetch`. The sample's providers use no network."""

from collections.abc import Iterator

import pytest

from dshrig_conformance.kernel.client import Message
from dshrig_conformance.kernel.session import SOURCE, Session
from dshrig_conformance.requirement import requirement

_LIMIT = 100_000


@pytest.fixture
def web(probe: Session) -> Iterator[Session]:
    yield probe
    probe.value("useProviders", ids=["one"])


@requirement("web.search", source=SOURCE)
def test_search(web: Session) -> None:
    """A search provider is served as `web_search`, which asks the one that is available at the time."""
    for provider in ("one", "two"):
        web.value("useProviders", ids=[provider])
        assert f"https://{provider}.invalid/owls" in web.text("web_search", **_query(web))


@requirement("web.selection", source=SOURCE)
@pytest.mark.parametrize(
    ("usable", "code"), [([], "WEB_PROVIDER_UNAVAILABLE"), (["one", "two"], "WEB_PROVIDER_AMBIGUOUS")]
)
def test_selection(web: Session, usable: list[str], code: str) -> None:
    """With no usable provider, or two, `web_search` fails and `ctx.web.search` throws DSH's code."""
    web.value("useProviders", ids=usable)
    assert web.error_code("search") == code
    assert web.call("web_search", **_query(web)).get("isError") is True


@requirement("web.fetch", source=SOURCE)
def test_fetch(probe: Session) -> None:
    """A fetch provider is served as `web_fetch`, which returns its text."""
    assert "web_fetch" in list(probe.first_tools)
    assert _fetched(probe, 500) == 500


@requirement("web.fetch-limit", source=SOURCE)
def test_fetch_limit(probe: Session) -> None:
    """`web_fetch` cuts a page to 100,000 characters, of which a heading may take a few."""
    kept = _fetched(probe, _LIMIT + 1000)
    assert kept <= _LIMIT
    assert kept >= _LIMIT - 1000


def _query(session: Session) -> Message:
    """DSH's own tool has had both forms."""
    assert "web_search" in list(session.first_tools)
    takes_many = "queries" in session.first_tools["web_search"]["inputSchema"]["properties"]
    return {"queries": ["owls"]} if takes_many else {"query": "owls"}


def _fetched(session: Session, length: int) -> int:
    return session.text("web_fetch", url=f"https://pages.invalid/{length}").count("§")
