"""The page of findings, in headless browsers. A page takes long to open, so each test does a whole job."""

import re
from dataclasses import replace

import pytest
from browsers import DESKTOP, PHONE, assert_accessible, download, in_both_browsers, rows_of
from opinions import analysed, answers, embed, findings
from playwright.sync_api import expect

from bertcl.core.formulas import defuse
from bertcl.core.review import HARMS, UNREAD
from bertcl.pipelines import find
from bertcl.report import findings_file
from bertcl.report.sheet import read_sheet, sheet_rows

MARKUP = "</script><img src=x onerror=alert(1)>'\"&"
YORK = f"York {MARKUP}"
RARE = ["scales", "rusts", "wobbles", "flickers", "smells", "stains", "sticks", "buzzes", "chips"]
SHEET = [
    {"topic": topic, "example": example, "kind": kind}
    for topic, example, kind in [
        ("Leaks", "the spout leaks", "complaint"),
        ("Rattling lid", "the lid rattles", "complaint"),
        *((f"It {fault}", fault, "complaint") for fault in RARE),
        ("Bigger jug", "make a bigger jug", "request"),
        ("Good handle", "the handle is great", "praise"),
        ("Wheelchair access", "", ""),
    ]
]
FORMULA = "=1+1, -2+3\n@SUM(A1) in the Café"
ODD = [
    "Ordered two of these and none works",
    "My GoPro can’t see it. Ring 07700 900123",
    "It can't see my gopro3",
    "So it goes. " * 40 + "Not for a GOPRO. " + "So it goes. " * 40 + "The end",
    FORMULA,
    "A &#34;new&amp;quot;<br>[kettle] that is {+great}READ MORE",
    "{!The base caught fire}.",
    "الغلاية جيدة",
]
COLUMNS = {"by": "shop", "date": "at", "stars": "stars"}


def year(is_bad):
    """20 reviews a month, the odd ones from York. A bad year has leaks from November, and screeching all along."""
    for number in range(240):
        month, place = divmod(number, 20)
        text = "The [handle] is {+great}."
        if is_bad and month >= 10:
            text = "The [spout] {-leaks}. The [spout] {-drips}."
        elif place == 1:
            text = "The [lid] {-rattles}."
        elif place == 2:
            text = f"It {{-{RARE[month % 9]}}}."
        elif place == 3:
            text = "{?Make a bigger jug}."
        elif is_bad and place in (4, 5):
            text = "The [whistle] {-screeches}."
        cells = {"at": f"2025-{month + 1:02}-15", "shop": YORK if number % 2 else "Leeds"}
        yield f"😀 No. {number + 1}. {text}", cells | {"stars": 1 if "leaks" in text else 5}


def kettles(**options):
    cells = {"at": "2025-01-02", "shop": "Leeds", "stars": 1}
    reviews = answers([*year(is_bad=True), *((text, cells) for text in ODD)])
    reviews.append(replace(analysed("Ang GoPro ko"), flags=(UNREAD,), language="tl", columns=cells))
    baseline = findings(year(is_bad=False), topics=SHEET, source="2024.csv").summary()
    return find(reviews, embed=embed, **({"topics": SHEET, "baseline": baseline} | COLUMNS | options))


@pytest.fixture(scope="module")
def found():
    return kettles()


@pytest.fixture
def visit(browser, tmp_path):
    """The test fails if a script throws, or if the page asks for anything."""
    faults, path = [], tmp_path / "page.html"

    def visit(found, size=DESKTOP):
        with findings_file(path, found):
            pass
        page = context.new_page()
        page.set_viewport_size(size)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "blob:", "data:")) or faults.append(sent))
        page.goto(path.as_uri())
        expect(page.locator("#problems")).to_be_visible()
        return page

    with browser.new_context() as context:
        yield visit
    assert faults == []


def press(within, name, role="button"):
    within.get_by_role(role, name=name, exact=True).first.click()


def listed(page, count):
    expect(page.locator("#found b")).to_have_text(f"{count} of 249 reviews")


def row(page, topic, ranking="#problems"):
    return page.locator(f"{ranking} li").filter(has=page.get_by_role("link", name=topic, exact=True))


def counts(page, topic, count, ranking="#problems"):
    expect(row(page, topic, ranking).locator(".count > span")).to_have_text(str(count))


def menu(page, name):
    return page.get_by_role("combobox", name=name, exact=True)


@in_both_browsers
def test_every_review_can_be_found_filtered_and_downloaded(visit, found):
    page = visit(found)
    search = page.get_by_role("searchbox")
    search.press_sequentially("gopro")
    listed(page, 4)
    expect(page.locator("#list mark")).to_have_text(["GoPro", "gopro", "GOPRO", "GoPro"])
    expect(page.locator("#list .opinions")).to_contain_text(["No opinion", "No opinion", "No opinion", "cannot read"])
    expect(page.locator("#list")).not_to_contain_text("The end")
    press(page, "Whole review")
    expect(page.locator("#list")).to_contain_text("The end")
    for words, marked in [
        ("none WORKS ordered", ["Ordered", "none", "works"]),
        ("can't", ["can’t", "can't"]),
        ("“can’t  see it”", ["can’t see it"]),
        ("cafe (a1)", ["(A1)", "Café"]),
        ("جيدة", ["جيدة"]),
        ('"works none"', []),
        ("[phone", ["[phone"]),
        ("900123", []),
    ]:
        search.fill(words)
        expect(page.locator("#list mark")).to_have_text(marked)
    search.fill("new kettle")
    expect(page.locator("#list blockquote")).to_have_text('A "new" kettle that is great')
    expect(page.locator("#list blockquote :is(b, .said)")).to_have_text(["kettle", "great"])
    expect(page.locator("#list blockquote")).to_have_attribute("dir", "auto")

    search.fill("")
    expect(page.locator("#found b")).to_have_text("249 reviews")
    press(page, "Show more")
    expect(page.locator("#list > li")).to_have_count(60)
    expect(search).to_be_in_viewport()
    everything = rows_of(download(page, "Download table")[1])
    assert [int(each["row"]) for each in everything] == list(range(1, 250))
    assert everything[244]["review"] == defuse(FORMULA) != FORMULA

    menu(page, "Stars").select_option(label="1")
    listed(page, 49)
    menu(page, "Topic").select_option(label="Leaks")
    listed(page, 40)
    menu(page, "shop").select_option(label=YORK)
    listed(page, 20)
    page.get_by_label("From", exact=True).fill("2025-12-01")
    listed(page, 10)
    search.fill('"no. 23"')
    listed(page, 5)
    expect(page.locator("#list > li").first.locator(".said")).to_have_text(["leaks", "drips"])
    expect(page.locator("#list .source").first).to_have_text(f"2025-12-15 · {YORK} · 1 ★ · row 230")
    name, path = download(page, "Download table")
    assert (name, [each["row"] for each in rows_of(path)]) == ("reviews.csv", ["230", "232", "234", "236", "238"])
    assert rows_of(path)[0].items() >= {"at": "2025-12-15", "shop": YORK, "stars": "1", "complaints": "Leaks"}.items()
    press(page, "Show all 11 with these words", "link")
    listed(page, 11)
    expect(page.locator("img")).to_have_count(0)


@in_both_browsers
def test_topics_are_edited_and_the_edits_survive_a_reload_and_become_a_sheet(visit, found, tmp_path):
    page = visit(found)
    unedited = read_sheet(download(page, "save them as a sheet")[1])
    assert unedited == read_sheet(found.sheet())

    dialog = page.get_by_role("dialog")
    press(page, "Edit Leaks")
    page.keyboard.type("=Water, everywhere")
    page.keyboard.press("Enter")
    counts(page, "=Water, everywhere", 40)
    expect(page.get_by_role("button", name="Edit =Water, everywhere")).to_be_focused()
    expect(page.locator("#alerts")).to_contain_text("=Water, everywhere")

    press(page, "Edit It scales")
    menu(dialog, "Merge into").select_option(label="Rattling lid")
    press(dialog, "Merge")
    counts(page, "Rattling lid", 12)
    expect(row(page, "Rattling lid")).to_contain_text("merged")
    press(page, "Edit It rusts")
    press(dialog, "Drop")
    expect(row(page, "It rusts")).to_have_count(0)
    expect(page.locator("#problems")).to_contain_text("1 review with a remark in no topic")

    press(page, "Rattling lid", "link")
    listed(page, 12)
    press(page, "Move row 2 out of Rattling lid")
    menu(dialog, "To the topic").select_option(label="=Water, everywhere")
    press(dialog, "Move")
    listed(page, 11)
    press(page, "Move row 3 out of Rattling lid")
    dialog.get_by_label("To a new topic").fill("Limescale")
    press(dialog, "Create")
    listed(page, 10)

    page.reload()
    listed(page, 10)
    press(page, "Findings", "link")
    counts(page, "=Water, everywhere", 41)
    name, path = download(page, "Save topic sheet")
    sheet = read_sheet(path)
    assert name == "topics.csv" and not {"Leaks", "It scales", "It rusts"} & set(sheet)
    assert {"Leaks", "the spout leaks"} < set(sheet["=Water, everywhere"].examples)
    assert "rusts" in sheet["other"].examples and sheet["Bigger jug"] == unedited["Bigger jug"]
    later = kettles(topics=list(sheet_rows(sheet)), baseline=None).summary()
    by_name = {each["topic"]: each["negative"] for each in later["topics"]}
    assert by_name["=Water, everywhere"] >= 40 and "Limescale" in by_name and later["other"]["negative"] == 1

    press(page, "Undo all")
    counts(page, "Leaks", 40)
    press(page, "Undo")
    counts(page, "=Water, everywhere", 41)
    for _ in range(2):
        press(page, "Undo")
    counts(page, "Rattling lid", 12)


def test_two_tabs_share_edits_and_other_findings_do_not_get_them(visit, found):
    first, second = visit(found), visit(found)
    press(first, "Edit Rattling lid")
    first.keyboard.type(" LEAKS ")
    first.keyboard.press("Enter")
    counts(second, "Leaks", 50)
    press(second, "Edit Good handle")
    second.keyboard.type("Comfortable")
    second.keyboard.press("Enter")
    expect(row(first, "Comfortable", "#praise")).to_be_visible()
    counts(first, "Leaks", 50)
    expect(first.locator("#stars")).to_contain_text("Topics whose complaints you changed are left out")
    expect(first.locator("#stars")).not_to_contain_text("Leaks")
    counts(visit(kettles(stars=None)), "Leaks", 40)

    first.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    press(first, "Undo")
    expect(first.locator("#edits")).to_contain_text("cannot keep")
    expect(row(first, "Good handle", "#praise")).to_be_visible()


@in_both_browsers
def test_the_first_screen_has_alerts_problems_and_requests_and_each_figure_opens_its_reviews(visit, found):
    page = visit(found)
    alerts = page.locator("#alerts li")
    expect(alerts.locator(".tag")).to_have_text(["Harm", "New", "Worse"])
    expect(alerts).to_contain_text(["The base caught fire", "8.1% of reviews (20)", "From 0% to 16% of reviews (40)"])
    expect(page.locator("#problems .change")).to_contain_text(["▲ was 0%", "New", "was 5.0%"])
    expect(page.locator("#remarks")).to_contain_text("Wheelchair access")
    for part in (alerts.last, row(page, "Rattling lid"), row(page, "Bigger jug", "#requests")):
        expect(part).to_be_in_viewport(ratio=1)
    for section, name, count in [
        ("#alerts", "Danger: 1 report", 1),
        ("#requests", "Bigger jug", 10),
        ("#changes", "100%", 40),
        (".groups", "41 of 128", 41),
        ("#stars", "40", 40),
        ("#stars", "40 reviews", 40),
    ]:
        opener = page.locator(section).get_by_role("link", name=name, exact=True).first
        opener.click()
        listed(page, count)
        page.evaluate("history.back()")
        expect(opener).to_be_focused()
        expect(opener).to_be_in_viewport()


@in_both_browsers
def test_on_a_phone_any_topic_is_compared_across_groups_and_bars_take_the_focus(visit, found):
    page = visit(found, PHONE)
    groups = page.locator(".groups tbody tr")
    for topic, figures in [("It wobbles", ["1 of 128", "0 of 120"]), ("Bigger jug", ["10 of 120", "0 of 128"])]:
        menu(page, "Compare").select_option(label=topic)
        expect(groups).to_contain_text(figures)
    expect(page.locator(".groups .sentences")).to_contain_text("8.3% complain of “Rattling lid”, against 0%")
    boxes = [cell.bounding_box() for cell in groups.locator("th, td").all()]
    assert all(box["x"] >= 0 and box["x"] + box["width"] <= PHONE["width"] for box in boxes)

    bars = page.locator(".chart").first.get_by_role("link")
    assert min(bar.bounding_box()["width"] for bar in bars.all()) >= 24
    bars.first.focus()
    page.keyboard.press("Tab")
    expect(page.locator("figcaption").first).to_have_text("February 2025: 4 of 20 reviews, 20%")
    page.keyboard.press("Enter")
    listed(page, 4)
    page.keyboard.press("Escape")
    expect(bars.nth(1)).to_be_focused()


def test_the_page_is_accessible(visit, found):
    assert_accessible(page := visit(found))
    press(page, "Edit Leaks")
    assert_accessible(page)
    press(page, "Drop")
    press(page, "Rattling lid", "link")
    page.get_by_role("searchbox").fill("lid")
    expect(page.locator("#list mark")).to_have_count(10)
    assert_accessible(page)


def test_a_crowded_page_prints_on_two_sheets(visit):
    reviews = [*answers(year(is_bad=True))] * 3
    long = analysed("{!" + "It caught fire in the night and filled the kitchen with smoke, " * 5 + "}")
    reviews += [replace(long, opinions=(replace(long.opinions[0], harm=harm),)) for harm in HARMS]
    baseline = findings([*year(is_bad=False)] * 3).summary()
    page = visit(find(reviews, embed=embed, baseline=baseline, **(COLUMNS | {"by": ["shop", "stars"]})))
    expect(page.locator("#alerts li")).to_have_count(7)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 2


def test_without_quotes_the_figures_and_edits_remain_and_no_text_or_row(visit, tmp_path):
    page = visit(kettles(quotes=False))
    file = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not any(words in file for words in ("No. 1", "caught fire", "none works", "GoPro", "-15", "spout leaks"))
    expect(page.get_by_role("searchbox")).to_have_count(0)
    expect(page.locator("#alerts li").first).to_contain_text("in row 247")
    press(page, "Rattling lid", "link")
    press(page, "Rename, merge or drop")
    menu(page, "Merge into").select_option(label="Leaks")
    press(page, "Merge")
    expect(page.get_by_role("heading", level=1)).to_have_text("Leaks")
    expect(page.locator("#panels tbody tr")).to_contain_text(["30 of 120", "20 of 128"])
    assert "Rattling lid" in read_sheet(download(page, "Save topic sheet")[1])["Leaks"].examples


def test_personal_data_in_a_sheet_is_masked_too(tmp_path):
    with findings_file(
        tmp_path / "page.html", findings(["It {-leaks}."], topics={"Leaks": "it leaks, ann@example.com"})
    ):
        pass
    assert "it leaks, [e-mail]" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_without_a_script_the_main_findings_can_still_be_read(browser, found, tmp_path):
    with findings_file(tmp_path / "page.html", found):
        pass
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto((tmp_path / "page.html").as_uri())
        expect(page.locator(".alerts li")).to_contain_text([each["text"] for each in found.summary()["alerts"]])
        expect(page.locator(".ranking li").first).to_have_text("Leaks 40 reviews")
        expect(page.locator(".ranking li").last).to_have_text("Bigger jug 10 reviews")


def test_a_charts_scale_holds_months_of_few_reviews_and_narrow_bars_are_joined(visit):
    months = [("2023-01", 0, 30), ("2023-02", 4, 15), ("2023-03", 8, 12), ("2023-04", 1, 1), ("2024-06", 0, 5)]
    reviews = [
        ("It {-leaks}." if number < bad else "Fine.", {"at": f"{month}-15"})
        for month, bad, size in months
        for number in range(size)
    ]
    page = visit(findings(reviews, date="at"))
    caption = page.locator("figcaption").first
    expect(caption).to_have_text("From 0 to 67% of a month's reviews")
    page.set_viewport_size(PHONE)
    expect(caption).to_have_text("From 0 to 69% of the reviews in 2 months")
    press(page, "March 2023 to April 2023: 9 of 13 reviews, 69%", "link")
    expect(page.locator("#list .source")).to_contain_text(["the same in 8 more rows"])


def test_the_smallest_files_and_labels_of_ones_own_open(visit):
    cells = {"at": "2025-03-04", "stars": 5, "shop": "Leeds"}
    for reviews in ([], ["Nothing."]):
        page = visit(findings([(each, cells) for each in reviews], **COLUMNS))
        expect(page.locator("#problems")).to_contain_text("No complaint was found")

    def labelled(label):
        review = analysed("The [screen] {-flickers}.")
        opinion = replace(review.opinions[0], label=label, scores={label: 1.0})
        return replace(review, aspects=(), opinions=(opinion,), columns=cells)

    page = visit(find([labelled("asks"), labelled("asks"), labelled(MARKUP)], **COLUMNS))
    expect(page.locator("#problems")).to_contain_text("Most mentioned")
    assert "complain" not in page.locator("main").inner_text().lower()
    press(page, f"{MARKUP} 1", "link")
    expect(page.locator("#found b")).to_have_text("1 of 3 reviews")
