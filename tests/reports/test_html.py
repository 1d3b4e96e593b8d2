"""The page, in a real browser that is offline."""

import os

import pytest
from playwright.sync_api import sync_playwright

from dshrig.checks.browser.finder import find_browser
from dshrig.reports.html import write_html
from dshrig.reports.overview import overview_of

HOSTILE = '"></title></code><script>document.title=1</script><img src=x.png onerror=alert(1)>{{ 7*7 }} 插件'


@pytest.fixture(scope="module")
def browser():
    program = find_browser()
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Chromium, Chrome or Edge is installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Any request, and any complaint about the page's policy, fails the test."""
    events = []

    def open_page(result, **settings):
        file = tmp_path / "report.html"
        write_html(overview_of(result), file)
        page = browser.new_page(offline=True, **settings)
        page.on("request", lambda sent: sent.url == file.as_uri() or events.append(sent.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(file.as_uri())
        return page

    open_page.events = events
    yield open_page
    for context in browser.contexts:
        context.close()
    assert events == []


def test_plugin_text_stays_text(visit, saying, grid):
    for result in (saying(HOSTILE + "\u202e\ud83d"), grid(2, HOSTILE + "\u202e\ud83d")):
        page = visit(result)
        assert page.locator("script, [onerror], [src]:not([src^='data:']), a:not([href^='#'])").count() == 0
        assert HOSTILE + r"\u202e\ud83d" in page.inner_text("#findings")


def test_the_policy_would_stop_markup_that_got_through(visit, report):
    page = visit(report)
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran=1'}))")
    assert page.evaluate("typeof ran") == "undefined"
    assert "Content Security Policy" in visit.events.pop()


def test_a_matrix_reads_without_javascript(visit, grid):
    page = visit(grid(2), java_script_enabled=False)
    assert page.inner_text("h1") == "1 of 2 plugins fails on at least one host"
    assert " ".join(page.locator("tbody tr").first.inner_text().split()) == (
        "plugin-0 1.0.0 ✓ pass ✓ pass ✕ broken though declared ✕ broken though declared "
        "Declares ^0.1.0 || >=0.2.0 in engines.dsh Works on 0.1.0 to 0.2.0 Write >=0.1.0 <0.3.0"
    )
    assert page.locator(".finding .chip").all_inner_texts() == ["0.3.0", "0.4.0"]
    assert page.inner_text(".blamed") == "It fails"
    assert "jobs" in page.inner_text(".causes")
    assert "It fails" not in page.inner_text(".causes")
    assert "Not run: browser-load" in page.inner_text("#checks")
    assert "no network" in page.inner_text("#checks")


def test_a_hundred_plugins_fit_a_phone_and_share_their_picture(visit, grid):
    page = visit(grid(100, "long" * 300), viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1]
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    page.check("#hide-passing")
    assert page.locator("tbody tr:visible").count() == 50


def test_the_page_follows_the_colour_scheme(visit, report):
    colours = {
        visit(report, color_scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        for scheme in ("light", "dark")
    }
    assert len(colours) == 2


def test_ten_thousand_plugins_can_be_searched_and_filtered_down_to_their_evidence(visit, catalogue):
    page = visit(catalogue(10_000))

    def shown():
        return page.evaluate(
            "[...document.querySelectorAll('tbody tr')].filter(e => e.checkVisibility()).length"
        )

    assert (shown(), page.inner_text("#count")) == (200, "200 of 10000 shown")
    page.click("#more")
    assert shown() == 400
    page.select_option("#verdict", "broken")
    assert page.inner_text("#count") == "200 of 5000 shown"
    page.click("[data-group='2']")
    assert page.inner_text("#count") == "200 of 2500 shown"
    page.fill("#search", "NO-9996-x")
    assert shown() == 0
    page.fill("#search", "NO-9997-x")
    assert (shown(), page.is_visible("#plugin-p9997")) == (1, False)
    page.click("tr:not(.off) a")
    assert "Fault no-9997-x." in page.inner_text(":target")
    assert page.is_visible("#plugin-p9997")


def test_a_catalogues_text_stays_text_and_each_plugin_has_evidence(visit, catalogue):
    names = [f"{HOSTILE}{number}" for number in range(24)]
    page = visit(catalogue(24, HOSTILE, names), viewport={"width": 360, "height": 700})
    page.fill("#search", "<script>")
    assert page.inner_text("#count") == "24 of 24 shown"
    assert (page.locator("script").count(), page.locator("img, [onerror]").count()) == (1, 0)
    assert f"DSH removed the service {HOSTILE}" in page.inner_text("#summary")
    assert page.locator("tbody th a").count() == 24
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
