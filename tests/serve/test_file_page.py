"""A whole file on the page, in headless browsers."""

import os
import re
from pathlib import Path

import pytest
from browsers import download, in_both_browsers, is_chromium, rows_of
from opendocument import save_ods
from playwright.sync_api import expect
from suggester import Suggester
from tiny import toy_rows

from bertcl import Model
from bertcl.pipelines import analyze_file
from bertcl.serve import Limits

CASES = Path(__file__).parents[1] / "data" / "cases"
JARGON = re.compile(r"--[a-z]|`|JSON|Python|Content-Type|bertcl")
WEEK = "id,review,shop\n1,the room is great. the pool is awful,north\n2,,north\n3,😀 the lens is poor,south\n"


@pytest.fixture
def page(visit, client):
    page = visit(client)
    expect(page.locator("main")).to_be_visible()
    return page


@pytest.fixture
def save(tmp_path):
    def save(content, name="week.csv"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


def drop(page, *paths):
    """As from the desktop: the browser itself makes the events and the files. In Firefox, one is chosen."""
    if not is_chromium(page):
        page.locator("[type=file]").set_input_files(paths)
        return
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 100, "y": 100, "data": data})


def says(page, words):
    expect(page.locator("#file-status")).to_contain_text(words)
    assert not JARGON.search(page.locator("#file-status").inner_text())


@in_both_browsers
def test_a_dropped_file_downloads_as_the_command_writes_it(page, save, model, tmp_path):
    drop(page, file := save(WEEK))
    says(page, "Answered 2 of 3 rows")
    expect(page.locator("#read-as")).to_have_text("Read as whole reviews, from “review”.")
    reviews = model.analyze([row["review"] for row in rows_of(file) if row["review"]])
    expect(page.locator(".preview mark")).to_have_text([each.aspect for one in reviews for each in one.aspects])

    analyze_file(model, file, out=tmp_path / "command.csv")
    name, saved = download(page, "Download CSV")
    assert name == "week-answers.csv"
    assert rows_of(saved) == rows_of(tmp_path / "command.csv")
    assert list(rows_of(saved)[0])[:2] == ["id", "shop"]


def test_a_file_of_aspects_becomes_a_table_and_a_safe_download(visit, start, model, save):
    page, rows = visit(start(model, limits=Limits(items=16))), toy_rows(count=60)
    lines = ["text,aspect,label", "=1+1 <b>lens</b>,lens,x", ",lens,y", *(f"{r.text},{r.aspect},z" for r in rows)]
    expect(page.locator("main")).to_be_visible()
    page.locator("[type=file]").set_input_files(save("\n".join(lines)))
    says(page, "Answered 61 of 62 rows")
    page.get_by_role("button", name="Show more rows").click()
    expect(page.locator(".preview tbody tr")).to_have_count(62)
    expect(page.locator("main b")).to_have_count(0)
    formula, empty, *saved = rows_of(download(page, "Download CSV")[1])
    assert (formula["text"], formula["input_label"]) == ("'=1+1 <b>lens</b>", "x")
    assert (empty["label"], empty["error"]) == ("", "empty text")
    assert [row["label"] for row in saved] == [answer.label for answer in model.predict(rows)]


def test_other_columns_can_be_chosen_for_this_file_only(page, save):
    drop(page, save(WEEK))
    says(page, "Answered 2 of 3")
    page.get_by_role("checkbox", name="shop").check()
    expect(page.locator("#file-stale")).to_be_visible()
    page.get_by_role("button", name="Answer again").click()
    says(page, "Answered 3 of 3")
    expect(page.locator("#read-as")).to_contain_text("from “review” and “shop”")
    expect(page.locator("#file-stale")).to_be_hidden()

    drop(page, save(WEEK, "next.csv"))
    says(page, "Answered 2 of 3")
    page.locator("#file-form").get_by_label("Domain").select_option("hotels")
    expect(page.locator("#file-stale")).to_be_visible()
    expect(page.locator("#file-result")).to_have_attribute("inert", "")


def test_a_table_that_cannot_be_read_offers_its_columns(page, save):
    drop(page, save("who,what\nann,great\nbob,poor\n"))
    says(page, "“Review columns”")
    page.get_by_role("checkbox", name="what").check()
    page.get_by_role("button", name="Answer again").click()
    says(page, "Answered 2 of 2")


@in_both_browsers
def test_the_advice_for_a_table_with_no_heading_loses_no_review(page, save):
    drop(page, save("".join(f"{n},{'the room is great. ' * 12}\n" for n in range(5))))
    says(page, "Say what the first row is")
    page.get_by_text("Read it another way", exact=True).click()
    page.get_by_label("First row").select_option("Is already a review")
    page.get_by_role("button", name="Answer again").click()
    says(page, "Answered 5 of 5")


@in_both_browsers
def test_an_opendocument_sheet_is_answered(page, tmp_path):
    drop(page, save_ods(tmp_path / "week.ods", ["review", "the room is great", "the pool is awful"]))
    says(page, "Answered 2 of 2")


def test_what_cannot_be_answered_is_explained(page, save, tmp_path):
    for path, cause in [
        (tmp_path, "That is a folder"),
        (save(r"{\rtf1\ansi the room is great}", "a.rtf"), "rich text"),
        (save("%PDF-1.4\n1 0 obj\n", "a.pdf"), "a PDF"),
        (save("id,review\n"), "no review"),
        (CASES / "brat.ann", "Drop the two here together"),
    ]:
        drop(page, path)
        says(page, cause)
        expect(page.locator("#file-status .error")).to_be_visible()

    page.locator("#file-form").get_by_label("Unsure below").fill("150")
    drop(page, save(WEEK))
    says(page, "from 0 to 100")


@in_both_browsers
def test_on_a_phone_a_files_error_or_result_comes_into_view(visit, client, save):
    expect((page := visit(client, width=390)).locator("main")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 600})
    for content, shown in (("who,what\nann,great\nbob,poor\n", ".error"), (WEEK, ".chips")):
        drop(page, save(content))
        expect(page.locator(f"#file-status {shown}")).to_be_in_viewport(ratio=1)


def test_a_second_file_is_named_unless_it_is_the_text_of_the_first(page, save):
    drop(page, save(WEEK), save(WEEK, "next.csv"))
    says(page, "did not read “next.csv”")
    drop(page, CASES / "brat.txt", CASES / "brat.ann")
    says(page, "Answered 4 of 4")


def test_an_edited_file_still_downloads_and_must_be_chosen_again(page, save):
    drop(page, file := save(WEEK))
    says(page, "Answered 2 of 3")
    save(WEEK + "4,the bed is poor,south\n")
    os.utime(file, (0, 10**9))
    assert rows_of(download(page, "Download CSV")[1])[-1]["id"] == "3"
    page.get_by_role("button", name="Answer again").click()
    says(page, "Choose it again")


def test_findings_are_shown_and_download_with_the_likely_columns(visit, start, model_dir, save):
    model, suggester = Model.open(model_dir), Suggester(great="positive", awful="negative")
    client = start(model)
    model.analyze = lambda texts, *_, **__: suggester.analyze(texts, "hotels")
    lines = [f"{n} the pool is {('awful', 'great')[n % 3 == 0]},0{n % 9 + 1}/0{n % 5 + 1}/2024" for n in range(30)]
    expect((page := visit(client)).locator("main")).to_be_visible()
    drop(page, save("\n".join(["review,date", *lines])))
    expect(page.locator(".topics li")).to_have_text([re.compile(r"\D+20$")])
    expect(page.get_by_label("Trends over")).to_have_value("date")

    page.get_by_role("button", name="Download the findings").click()
    expect(page.locator(".findings .error")).to_contain_text("Say which under “Order of a date”.")
    page.get_by_label("Order of a date").select_option("Day first")
    name, saved = download(page, "Download the findings")
    assert name == "week-findings.html"
    assert "the pool is awful" in saved.read_text("utf-8")
    page.locator("[name=quotes]").select_option("Figures alone")
    assert "the pool is awful" not in download(page, "Download the findings")[1].read_text("utf-8")
