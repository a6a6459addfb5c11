"""The page of findings, in headless Chromium."""

from importlib.resources import files

import pytest
from opinions import findings
from playwright.sync_api import expect

from bertcl.report import findings_file

MARKUP = "</script><img src=x onerror=alert(1)>'\"&"
SHOP = f"York {MARKUP}"


def reviews():
    for number in range(240):
        month, shop = number // 20 + 1, SHOP if number % 2 else "Leeds"
        text = f"😀 No. {number}: the [handle] is {{+great}}."
        if month > 10:
            text = f"😀 No. {number}: the [spout] {{-leaks}}. Yes, the [spout] {{-drips}}."
        elif number % 20 == 1:
            text = f"The [lid] {{-rattles {MARKUP}}}."
        yield text, {"at": f"2025-{month:02}-15", "shop": shop, "stars": 1 if month > 10 else 5}


@pytest.fixture
def visit(browser, tmp_path):
    """The test fails if a script throws, or if the page asks for anything."""
    faults = []

    def visit(rows=None, width=1200):
        with findings_file(tmp_path / "page.html", findings(rows or reviews(), by="shop", date="at", stars="stars")):
            pass
        page, address = context.new_page(), (tmp_path / "page.html").as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda sent: sent.url == address or faults.append(sent.url))
        page.goto(address)
        return page

    with browser.new_context() as context:
        yield visit
    assert faults == []


def opened(page, section, text):
    page.keyboard.press("Escape")
    page.locator(section).get_by_role("link", name=text, exact=True).first.click()
    return page.get_by_role("status").inner_text()


def test_a_topic_opens_each_review_once_with_its_opinions_marked(visit):
    page = visit()
    assert opened(page, "#topics", "40") == "40 reviews"
    expect(page.locator("dialog li")).to_have_count(40)
    first = page.locator("dialog li").first
    expect(first.locator("mark")).to_have_text(["leaks", "drips"])
    expect(first.locator("p")).to_have_text("2025-12-15 · Leeds · 1 ★ · row 221")
    page.get_by_role("searchbox").fill("no. 233:")
    expect(page.get_by_role("status")).to_have_text("1 of 40 reviews")


def test_a_reason_a_change_a_group_and_a_disagreement_open_their_quotes(visit):
    page = visit()
    assert opened(page, "#details", "great (190)") == "190 reviews"
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("dialog li")).to_have_count(100)
    assert opened(page, "#changes", "100%") == "40 reviews"
    assert opened(page, ".groups tbody tr:has-text('York')", "17%") == "20 reviews"
    assert all(SHOP in note for note in page.locator("dialog li p").all_inner_texts())
    assert opened(page, "#stars", "10 reviews") == "10 reviews"
    expect(page.locator("dialog li")).to_contain_text(["the same in 9 more rows"])


def test_by_keyboard_on_a_phone_and_markup_stays_text(visit):
    page = visit(width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("rattles")
    expect(page.locator("dialog mark")).to_have_text(f"rattles {MARKUP}")
    expect(page.locator("img")).to_have_count(0)
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")  # The first may only clear the search.
    expect(page.locator(".lead a").first).to_be_focused()


def test_the_servers_pages_drop_control_characters_and_keep_offsets(browser):
    folder = files("bertcl").joinpath("serve/page")
    with browser.new_context() as context:
        context.route("**/*", lambda route: route.fulfill(path=str(folder / route.request.url.rpartition("/")[2])))
        (page := context.new_page()).goto("http://localhost/words.js")
        shown = page.evaluate("text => import('/view.js').then(({ el }) => el('p', text).textContent)", "a\u202e\x1bb")
    assert shown == "a\u2060\u2060b"


def test_a_long_review_is_shortened_around_its_opinion(visit):
    text = "Start. " + "So it goes. " * 60 + "The [lid] {-rattles}."
    page = visit([(text, {"at": "2025-01-15", "shop": "Leeds", "stars": 2})])
    opened(page, "#topics", "1")
    expect(page.locator("dialog blockquote")).not_to_contain_text("Start")
    page.get_by_role("button", name="Whole review").click()
    expect(page.locator("dialog blockquote")).to_contain_text("Start")


def test_a_sample_of_quotes_is_declared_and_leaves_no_number_without_one(visit, monkeypatch):
    monkeypatch.setattr("bertcl.report.page._QUOTE_BYTES", 8000)
    page = visit()
    expect(page.locator("main > p").first).to_contain_text("holds a sample of the quotes")
    counts = page.locator("[data-quotes]").evaluate_all(
        "all => all.map(e => select(JSON.parse(e.dataset.quotes)).length)"
    )
    assert min(counts) > 0 and max(counts) < 100
