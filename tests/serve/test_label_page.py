"""The labelling page, in headless browsers."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from browsers import assert_accessible, in_both_browsers
from playwright.sync_api import expect
from suggester import REVIEWS, Suggester, label_truly

from bertcl.pipelines.labelling import Labelling
from bertcl.serve import create_labelling_app

TEXT = "😀👍🏽 the room is great but the <b>pool</b> was far too cold. awful, never again"
SUGGESTED = [("room", "great", "positive"), ("", "awful", "negative")]
TOKEN = "a-token-for-these-tests"


@pytest.fixture
def begin(run_app, tmp_path):
    """Start labelling, and return the session and a client of its server."""
    with ExitStack() as stack:

        def begin(reviews=(TEXT,), **options):
            model = Suggester(great="positive", awful="negative")
            labelling = stack.enter_context(Labelling(model, reviews, "inns", tmp_path / "labels"))
            return labelling, stack.enter_context(run_app(create_labelling_app(labelling, **options)))

        yield begin


@pytest.fixture
def page(begin, visit):
    page = visit(begin()[1])
    expect(page.locator("#review")).to_be_focused()
    return page


@pytest.fixture
def saved(tmp_path):
    def saved(piles=("train", "test")):
        paths = [path for pile in piles for path in tmp_path.glob(f"*labels/{pile}.jsonl")]
        rows = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
        return [(row.get("aspect"), row.get("opinion"), row.get("label")) for row in rows]

    return saved


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def word(page, text):
    return page.locator("#review").get_by_text(text, exact=True)


def seen(page, number):
    expect(page.locator("#caption")).to_contain_text(f"Review {number}")
    expect(page.locator("#accept")).to_have_attribute("aria-disabled", "false")


def ended(page):
    expect(page.locator("#caption")).to_contain_text("last review")


def test_suggestions_are_marked_after_emoji_and_markup_stays_text(page):
    expect(page.locator("#review .said")).to_have_text(["great", "awful"])
    expect(page.locator("#review .thing")).to_have_text(["room"])
    assert page.locator("#review").text_content() == TEXT
    expect(page.locator("main b")).to_have_count(0)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("Enter", SUGGESTED),
        ("3 ArrowDown 2 Enter", [("room", "great", "negative"), ("", "awful", "neutral")]),
        ("x Enter", SUGGESTED[1:]),
        ("x x x u u Enter", SUGGESTED),
        ("a Enter", [("", "great", "positive"), SUGGESTED[1]]),
        ("ArrowLeft Shift+ArrowLeft w Enter", [("room", "is great", "positive"), SUGGESTED[1]]),
        (
            "ArrowUp ArrowRight ArrowRight ArrowRight Shift+ArrowRight 3 Enter",
            [*SUGGESTED, ("", "never again", "negative")],
        ),
        ("n", [("", None, "no opinion")]),
        ("x x u u r Enter", SUGGESTED[1:]),
        ("ArrowRight 3 Enter", [("room", "great", "negative"), SUGGESTED[1]]),
    ],
    ids=[
        "accept",
        "relabel",
        "reject",
        "undo edits",
        "no thing",
        "other words",
        "add",
        "nothing here",
        "redo",
        "one label",
    ],
)
def test_each_action_by_keyboard(page, saved, keys, expected):
    press(page, keys)
    ended(page)
    assert saved() == expected


@in_both_browsers
def test_each_action_by_mouse(page, saved):
    def click(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    click("neutral", page.locator("#opinions li").first)
    click("Reject", page.locator("#opinions li").last)
    word(page, "far").drag_to(word(page, "cold"))
    click("Add as negative")
    word(page, "pool").click()
    click("“far too cold” is about this")
    word(page, "never").click()
    word(page, "again").click()
    click("Add as negative")
    click("Accept")
    ended(page)
    decided = [("room", "great", "neutral"), ("pool", "far too cold", "negative"), ("", "never again", "negative")]
    assert saved() == decided

    click("Undo")
    expect(page.locator("#opinions .words > bdi")).to_have_text([opinion for _, opinion, _ in decided])
    assert saved() == []
    click("Nothing here")
    ended(page)
    assert saved() == [("", None, "no opinion")]
    click("Undo")
    expect(page.locator("#opinions .words > bdi")).to_have_text([opinion for _, opinion, _ in decided])
    click("Skip")
    ended(page)
    assert (saved(), len(saved(["skipped"]))) == ([], 1)
    expect(page.locator("#counts")).to_contain_text("skipped1")
    expect(page.locator("#selection")).to_be_hidden()


@in_both_browsers
def test_a_request_and_harm_are_corrected_and_agree_with_the_label(page, tmp_path):
    def shows(row, label, trait):
        expect(row.locator("[aria-pressed=true]")).to_have_text(label)
        expect(row.get_by_label("Request or harm")).to_have_value(trait)

    great, awful = page.locator("#opinions li").first, page.locator("#opinions li").nth(-1)
    great.get_by_label("Request or harm").select_option("harm: safety")
    shows(great, "negative", "safety")
    press(page, "1")
    shows(great, "positive", "plain")
    press(page, "t")
    shows(great, "neutral", "request")
    press(page, "ArrowDown Shift+T t u")
    shows(awful, "negative", "privacy")
    word(page, "cold").click()
    press(page, "3 Enter")
    ended(page)
    rows = [json.loads(line) for line in (tmp_path / "labels/train.jsonl").read_text("utf-8").splitlines()]
    decided = [("great", True, None), ("cold", False, None), ("awful", False, "privacy")]
    assert [(row["opinion"], row["request"], row["harm"]) for row in rows] == decided
    press(page, "u")
    shows(awful, "negative", "privacy")


@in_both_browsers
def test_a_double_press_acts_once(begin, visit):
    labelling, client = begin([f"{TEXT} {number}" for number in range(3)])
    page = visit(client)
    page.get_by_role("button", name="Reject").last.dblclick()
    expect(page.locator("#opinions li")).to_have_count(1)
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    press(page, "Enter")
    expect(page.locator("#caption")).to_contain_text("Review 2")
    press(page, "Enter")
    page.clock.run_for(500)
    press(page, "s")
    expect(page.locator("#counts")).to_contain_text("skipped1")
    assert labelling.status().left == 1


@in_both_browsers
def test_on_a_phone_glued_words_can_be_selected_and_their_buttons_stay_in_view(begin, visit, saved):
    text = "My dream smartphoneCamera exellantAnd parformance is bestREAD MORE" + " and so on" * 200
    page = visit(begin([text])[1], width=390)
    word(page, "exellant").click()
    add = page.get_by_role("button", name="Add as positive")
    expect(add).to_be_in_viewport(ratio=1)
    assert add.bounding_box()["y"] + add.bounding_box()["height"] <= page.locator("#decisions").bounding_box()["y"]
    add.click()
    word(page, "Camera").click()
    press(page, "a")
    word(page, "best").click()
    press(page, "1 Enter")
    ended(page)
    assert saved() == [("Camera", "exellant", "positive"), ("", "best", "positive")]


def test_skip_and_undo_by_keyboard(page, saved):
    press(page, "s")
    ended(page)
    press(page, "u")
    expect(page.locator("#review .said")).to_have_text(["great", "awful"])
    assert saved(["train", "test", "skipped"]) == []


@in_both_browsers
def test_learning_shows_progress_lets_labelling_go_on_and_refreshes_the_suggestions(begin, visit):
    labelling, client = begin([text for text in REVIEWS if not re.search("great|awful", text)])
    label_truly(labelling, 15)
    labelling.model.may_learn.clear()
    page = visit(client, width=320)
    expect(page.locator("#score .figure")).to_have_text("0")
    page.get_by_role("button", name="Learn now").click()
    expect(page.locator("progress")).to_have_js_property("value", 0.25)
    press(page, "n")
    expect(page.locator("#caption")).to_contain_text("Review 17")
    expect(page.locator("#review .said")).to_have_count(0)
    page.route("**/v1/labelling*", lambda route: route.abort())
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    expect(page.locator("#learning")).not_to_contain_text("Learning")
    page.unroute_all()

    labelling.model.may_learn.set()
    expect(page.locator("#learning")).to_contain_text("Learned from 12 reviews")
    expect(page.locator("#review .said")).to_have_count(1)
    expect(page.locator("#score")).to_contain_text(re.compile(r"100 likely \d\d to 100, on 3 reviews.*from 0 to 100"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@in_both_browsers
def test_no_undo_loses_work_or_takes_back_another_windows(begin, visit, saved):
    _, client = begin([f"{TEXT} {number}" for number in range(8)])
    page, other = visit(client), visit(client)
    seen(other, 1)
    press(other, "n")
    seen(other, 2)
    page.bring_to_front()
    for number, keys in enumerate(["x Enter", "3 Enter", "x 2 Enter"], 3):
        press(page, keys)
        seen(page, number)
    decided = saved()
    assert len(decided) == 5

    for number in (4, 3, 2):
        press(page, "u")
        seen(page, number)
    press(page, "u")
    expect(page.locator("#trouble")).to_contain_text("no decision of this window")
    assert saved() == [("", None, "no opinion")]
    for number in (3, 4, 5):
        seen(page, number - 1)
        press(page, "Enter")
        seen(page, number)
    assert saved() == decided


@in_both_browsers
def test_after_a_restart_at_the_end_the_score_shows_and_nothing_is_learned_twice(begin, visit):
    first, _ = begin(REVIEWS)
    label_truly(first, len(REVIEWS))
    first.close()
    page = visit(begin(REVIEWS)[1])
    ended(page)
    expect(page.locator("#score .figure")).to_be_visible()
    press(page, "l")
    expect(page.locator("#learning")).to_contain_text("Learned from")
    expect(page.get_by_role("button", name="Learn now")).to_be_disabled()


def test_the_page_is_accessible(page):
    word(page, "pool").click()
    assert_accessible(page)


def test_it_has_the_servers_guards(begin):
    labelling, client = begin()
    assert client.get("/v1/labelling", headers={"Host": "example.test"}).status_code == 403
    assert client.post("/v1/skip", json={"text": TEXT}, headers={"Origin": "http://example.test"}).status_code == 403
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]
    assert labelling.status().skipped == 0


def test_the_page_asks_for_the_token(begin, visit, saved):
    _, client = begin(token=TOKEN)
    assert client.get("/v1/labelling").status_code == 401
    page = visit(client)
    page.get_by_label("token").fill(TOKEN)
    press(page, "Enter")
    page.get_by_role("button", name="Accept").click()
    ended(page)
    assert saved() == SUGGESTED


@contextmanager
def killed_after(*arguments):
    command = [sys.executable, "-m", "bertcl", "label", *map(str, arguments), "--domain", "inns"]
    with subprocess.Popen(command, text=True, stderr=subprocess.PIPE) as process:
        try:
            yield next(match[0] for line in process.stderr if (match := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            process.kill()


def test_a_kill_and_a_restart_lose_nothing(visit, saved, model_copy, tmp_path, monkeypatch):
    monkeypatch.delenv("BERTCL_TOKEN", raising=False)
    (file := tmp_path / "week.csv").write_text("\n".join(["review", *REVIEWS]))
    with killed_after(model_copy, file, "--port", 0) as url, httpx.Client(base_url=url) as client:
        page = visit(client)
        for number in (1, 2, 3):
            seen(page, number)
            last = page.locator("#review").text_content()
            press(page, "n")
        expect(page.locator("#caption")).to_contain_text("Review 4")
    assert len(saved()) == 3
    press(page, "x x x ArrowRight 1 Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")

    with killed_after(model_copy, file, "--port", client.base_url.port):
        press(page, "Enter")
        expect(page.locator("#caption")).to_contain_text("Review 5")
        assert saved()[3:] == [("", "the", "positive")]
        page.reload()
        for number in (5, 4):
            expect(page.locator("#caption")).to_contain_text(f"Review {number}")
            press(page, "u")
        expect(page.locator("#review")).to_have_text(last)
