"""The page, in headless browsers."""

from dataclasses import replace

import pytest
from browsers import assert_accessible, in_both_browsers
from playwright.sync_api import expect
from suggester import Suggester
from tiny import toy_rows

from bertcl import Aspect, Model
from bertcl.serve import create_app

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
TOKEN = "a-token-for-these-tests"

pytestmark = pytest.mark.filterwarnings("ignore::bertcl.BertclWarning")  # The tiny vocabulary lacks most words.


def ask(page, text, aspect="", domain="", button="Answer"):
    form = page.locator("#ask-form")
    form.get_by_label("Review").fill(text)
    form.get_by_label("Aspect").fill(aspect)
    form.get_by_label("Domain").select_option(domain)
    form.get_by_role("button", name=button).click()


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


def test_a_comparison_keeps_its_warning_and_an_old_answer_says_that_it_is(visit, client):
    page = visit(client)
    ask(page, "the room is great", "lens", button="Compare domains")
    expect(page.get_by_text("does not occur in the review")).to_have_count(1)
    expect(page.get_by_text("what you asked before")).to_be_hidden()
    page.locator("#ask-form").get_by_label("Domain").select_option("hotels")
    expect(page.get_by_text("what you asked before")).to_be_visible()


def test_a_mistake_in_a_folded_field_is_explained(visit, client):
    page = visit(client)
    form = page.locator("#ask-form")
    form.locator("summary").click()
    form.get_by_label("Unsure below").fill("150")
    form.locator("summary").click()
    ask(page, "the room is great", "room")
    expect(page.locator("#answer .error")).to_have_text("“Unsure below” takes a percentage from 0 to 100.")
    form.get_by_label("Unsure below").fill("")
    form.get_by_label("Categories").fill("price")
    ask(page, "the room is great", "room")
    expect(page.locator("#answer .error")).to_contain_text("not both")


def test_opinions_and_aspects_are_marked_after_emoji(visit, start, model_dir):
    model, text = Model.open(model_dir), "😀👍🏽 the room is great 😡 awful"
    client, suggester = start(model), Suggester(great="positive", awful="negative")
    (found,) = suggester.analyze([text], "hotels")
    room = Aspect("room", text.index("room"), text.index(" is"), "positive", {"positive": 0.9})
    opinions = found.opinions[0], replace(found.opinions[1], harm="health")
    model.analyze = lambda *_, **__: [replace(found, aspects=(room,), opinions=opinions)]
    ask(page := visit(client), text)
    expect(page.locator("#answer .opinion")).to_have_text(["great", "awful"])
    expect(page.locator("#answer mark")).to_have_text(["room"])
    expect(page.locator("#answer .found > bdi:not(.chip)")).to_have_text(["room “great”", "“awful” (harm: health)"])


def test_a_phone_shows_everything_without_scrolling_sideways(visit, start, model_copy):
    model, name = Model.open(model_copy), MARKUP + "x" * 100
    model.learn(name, toy_rows("phones", 16), epochs=1, extract=False)
    page = visit(start(model), width=320)
    expect(page.locator("#domains strong")).to_have_text(["cameras", "hotels", name])
    ask(page, "the room is great " + "y" * 200, button="Compare domains")
    expect(page.locator("#answer")).to_contain_text("has not learned to find aspects")
    content = f"text,aspect,{'z' * 200}\n{'z' * 200},{'z' * 200},1\n".encode()
    page.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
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


@in_both_browsers
def test_an_open_tab_asks_for_the_token_after_a_restart(visit, run_app, model):
    apps = [create_app(model), create_app(model, token=TOKEN)]

    async def restarted(scope, receive, send):
        if scope["type"] == "http":
            await apps[0](scope, receive, send)

    with run_app(restarted) as client:
        expect((page := visit(client)).locator("main")).to_be_visible()
        del apps[0]
        ask(page, "the lens is great", "lens", "cameras")
        expect(page.get_by_label("token")).to_be_in_viewport()
        page.get_by_label("token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(".verdict .chip")).to_have_text("positive")


@in_both_browsers
def test_a_domain_that_is_rolled_back_stays_chosen_and_no_other_answers(visit, start, model_copy, until):
    page = visit(start(model := Model.open(model_copy)))
    ask(page, "the bed is great", "bed", "hotels")
    expect(page.locator(".source")).to_contain_text("hotels")
    Model.open(model_copy).rollback()
    until(lambda: "hotels" not in model.domains)
    page.get_by_role("button", name="Compare domains").click()
    expect(page.locator("#ask-form option:checked")).to_have_text("Gone from the model: hotels")
    page.get_by_role("button", name="Answer", exact=True).click()
    expect(page.locator("#answer .error")).to_contain_text("hotels")


def test_the_page_is_accessible(visit, client):
    ask(page := visit(client), "the room is great. the pool is awful", domain="hotels")
    expect(page.locator("#answer mark").first).to_be_visible()
    content = b"review,shop\nthe room is great,north\nthe pool is awful,south\n"
    page.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.locator(".headlines")).to_be_visible()
    assert_accessible(page)


def test_control_characters_are_dropped_and_offsets_kept(visit, client):
    draw = "text => import('/page/view.js').then(({ el }) => el('p', text).textContent)"
    assert visit(client).evaluate(draw, "a\u202e\x1bb") == "a\u2060\u2060b"
