"""The page, in headless Chromium."""

import csv
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from tiny import toy_rows

from bertcl import Model
from bertcl.serve import Limits

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
TOKEN = "a-token-for-these-tests"

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.filterwarnings("ignore::bertcl.BertclWarning")  # The tiny vocabulary lacks most words.


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*flags, "--disable-sync", "--no-first-run"])


@pytest.fixture
def visit(browser):
    """Open a server's page. The test fails if a script throws, or if anything is asked of another site."""
    faults = []

    def visit(client, width=1200):
        page, home = context.new_page(), str(client.base_url)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(home) or faults.append(sent.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(home)
        return page

    with browser.new_context() as context:
        yield visit
    assert faults == []


def ask(page, text, aspect="", domain="", button="Answer"):
    form = page.locator("#ask-form")
    form.get_by_label("Review").fill(text)
    form.get_by_label("Aspect").fill(aspect)
    form.get_by_label("Domain").select_option(domain)
    form.get_by_role("button", name=button).click()


def choose(page, content, name="reviews.csv"):
    expect(page.locator("main")).to_be_visible()
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def download(page):
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download CSV").click()
    with saved.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_review_is_answered_by_keyboard_alone(visit, client, model):
    page = visit(client)
    expect(page.locator("main")).to_be_visible()
    for keys in ["Tab", "Enter", "Tab"]:  # the link to the first section, and on to its first field
        page.keyboard.press(keys)
    page.keyboard.type("the room is awful")
    page.keyboard.press("Tab")
    page.keyboard.type("room")
    page.keyboard.press("Enter")
    (expected,) = model.predict([("the room is awful", "room")])
    expect(page.locator(".verdict .chip")).to_have_text(expected.label)
    expect(page.locator("#answer")).to_contain_text(f"{max(expected.scores.values()):.0%}")
    expect(page.locator(".source")).to_have_text(f"Answered by {expected.domain}, revision {expected.revision}")


def test_a_whole_review_is_marked_in_the_right_places_and_markup_stays_text(visit, client, model):
    page, text = visit(client), f"😀😀 {MARKUP}\nThe room is great\nThe pool is awful"
    ask(page, text, domain="hotels")
    terms = [each.aspect for each in model.analyze(text, "hotels")[0].aspects]
    assert "pool" in terms
    expect(page.locator("#answer mark")).to_have_text(terms)
    assert page.locator("#answer .review").text_content() == text

    ask(page, "the room is great", MARKUP)
    expect(page.locator(".verdict")).to_contain_text(MARKUP)
    expect(page.locator("#answer")).to_contain_text("does not occur in the review")
    expect(page.locator("main img, main b")).to_have_count(0)


def test_domains_are_compared_and_options_reach_the_server(visit, client, model):
    page, item = visit(client), ("the bed is average", "bed")
    ask(page, *item, button="Compare domains")
    expect(page.locator("#answer td:first-child")).to_have_text(list(model.domains))
    expect(page.locator("#answer .chip")).to_have_text([model.predict([item], name)[0].label for name in model.domains])

    page.locator("#ask-form summary").click()
    page.locator("#ask-form").get_by_label("Unsure below").fill("100")
    ask(page, *item, "hotels")
    expect(page.locator(".verdict .chip")).to_have_text("unsure")
    page.locator("#ask-form").get_by_label("Categories").fill("price")
    ask(page, item[0])
    expect(page.locator("#answer .error")).to_contain_text("no category 'price'")


def test_a_file_of_aspects_becomes_a_table_and_a_safe_download(visit, start, model):
    page, rows = visit(start(model, limits=Limits(items=16))), toy_rows(count=60)
    lines = [
        "text,aspect,label",
        "=1+1 <b>lens</b>,lens,x",
        ",lens,y",
        *(f"{r.text},{r.aspect},{r.label}" for r in rows),
    ]
    choose(page, "\n".join(lines), "<b>reviews.csv")
    expect(page.locator("#file-status")).to_contain_text("Answered 61 of 62 rows")
    page.get_by_role("button", name="Show more rows").click()
    expect(page.locator(".preview tbody tr")).to_have_count(62)
    expect(page.locator("main b")).to_have_count(0)
    formula, empty, *saved = download(page)
    assert (formula["text"], formula["input_label"]) == ("'=1+1 <b>lens</b>", "x")
    assert (empty["label"], empty["error"]) == ("", "empty text")
    assert [row["label"] for row in saved] == [answer.label for answer in model.predict(rows)]


def test_a_dropped_file_of_reviews_is_analysed(visit, client, model):
    page, texts = visit(client), ["the room is great. the pool is awful", "the lens is poor"]
    expect(page.locator("main")).to_be_visible()
    files = page.evaluate_handle(
        "text => { const files = new DataTransfer(); files.items.add(new File([text], 'week.csv')); return files; }",
        "id,review\n" + "".join(f"{number},{text}\n" for number, text in enumerate(texts)),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    found = [(number, each) for number, review in enumerate(model.analyze(texts)) for each in review.aspects]
    expect(page.locator(".preview mark")).to_have_text([each.aspect for _, each in found])
    saved = [(int(row["id"]), row["aspect"], int(row["start"]), row["label"]) for row in download(page)]
    assert saved == [(number, each.aspect, each.start, each.label) for number, each in found]


def test_an_unreadable_file_is_explained_and_an_option_mends_it(visit, client):
    page = visit(client)
    choose(page, "review,comment\nmonday,the lens is great\n")
    expect(page.locator("#file-status .error")).to_contain_text("--text-column")
    page.locator("#file-form summary").click()
    page.get_by_label("Text column").fill("comment")
    page.keyboard.press("Enter")
    expect(page.locator("#file-status")).to_contain_text("Answered 1 of 1 row")


def test_a_phone_shows_everything_without_scrolling_sideways(visit, start, model_copy):
    model, name = Model.open(model_copy), MARKUP + "x" * 100
    model.learn(name, toy_rows("phones", 16), epochs=1, extract=False)
    page = visit(start(model), width=320)
    expect(page.locator("#domains strong")).to_have_text(["cameras", "hotels", name])
    ask(page, "the room is great " + "y" * 200, button="Compare domains")
    expect(page.locator("#answer")).to_contain_text("has not learned to find aspects")
    choose(page, f"text,aspect\n{'z' * 200},{'z' * 200}\n")
    expect(page.locator(".preview")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("main img, main b")).to_have_count(0)


def test_the_page_asks_for_the_token(visit, start, model):
    page = visit(start(model, token=TOKEN))
    page.get_by_label("token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("not this server's token")
    page.get_by_label("token").fill(TOKEN)
    page.keyboard.press("Enter")
    ask(page, "the lens is great", "lens", "cameras")
    expect(page.locator(".verdict .chip")).to_have_text("positive")
