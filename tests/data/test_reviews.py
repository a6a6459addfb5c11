"""Exports of whole reviews: which columns are read, and how they are joined."""

import csv
import io
import json

import pytest
from shared_data import DATA, needs_data

from bertcl.core.errors import DataError
from bertcl.core.review import Part
from bertcl.data import describe_reviews, read, stream, stream_texts
from bertcl.data.headings import implied_polarity

BODIES = ["The bed was firm and the shower was hot.", "Nice view, but the lift broke.", "Nobody answered the phone."]
OTHERS = ["We thank you for your stay with us", "Sorry to hear about all that", "Please write to our front desk"]
TITLES = ["Slept well", "Mixed", "Poor service"]
NAMES = ["Grand Sample Hotel by the Sea"] * 3


def table(columns):
    file = io.StringIO()
    csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("columns", "chosen", "unread"),
    [
        ({"text": BODIES, "title": TITLES}, ["title", "text"], []),
        ({"reviewText": BODIES, "summary": TITLES, "reviewerName": TITLES}, ["summary", "reviewText"], []),
        ({"Title": NAMES, "Review": BODIES}, ["Review"], []),
        ({"title": TITLES, "review_title": TITLES, "review_body": BODIES}, ["review_title", "review_body"], []),
        ({"product_title": OTHERS, "review_body": BODIES}, ["review_body"], ["product_title"]),
        ({"content": BODIES, "replyContent": OTHERS}, ["content"], ["replyContent"]),
        ({"Review": BODIES, "cleaned_review": BODIES}, ["Review"], ["cleaned_review"]),
        ({"text": BODIES, "comment": OTHERS}, ["text"], ["comment"]),
        ({"text": BODIES, "title": TITLES, "aspect": ["bed", "view", "phone"]}, ["text"], []),
        ({"Review": TITLES, "Description": BODIES}, ["Review", "Description"], []),
        ({"Review": TITLES, "Review Text": BODIES}, ["Review", "Review Text"], []),
        ({"Review": ["4 stars", "5", "1"], "Verbatim": BODIES}, ["Verbatim"], []),
        ({"Hotel": NAMES, "Opinion": BODIES}, ["Opinion"], []),
        ({"Bewertung": BODIES, "Link": [f"https://example.org/a/b/{n}" for n in range(3)]}, ["Bewertung"], []),
        ({"customer_review": BODIES, "route": OTHERS}, ["customer_review"], ["route"]),
        ({"Inn": NAMES * 30, "title": TITLES * 30, "Said": BODIES * 30}, ["title", "Said"], []),
        ({"text": BODIES, "negative_reason": ["Late flight"] * 3}, ["text"], []),
        ({"What is your job title?": OTHERS, "Why?": BODIES}, ["Why?"], ["What is your job title?"]),
        ({"Response": BODIES}, ["Response"], []),
        ({"编号": [1, 2, 3], "顾客意见": ["房间很干净，床很舒服", "前台态度很差", "早餐种类太少了"]}, ["顾客意见"], []),
        ({"Comments": BODIES, "Anything else?": OTHERS}, ["Comments", "Anything else?"], []),
        ({"Would you return?": ["Yes, I certainly would"] * 3, "Why?": BODIES}, ["Why?"], []),
        ({"Review": BODIES, "Positive Feedback Count": [0, 4, 1], "likes": [1, 2, 3]}, ["Review"], []),
        ({"Pros": ["Pool", "View", "Bed"], "Cons": ["Parking", "n/a", "Lift"]}, ["Pros", "Cons"], []),
    ],
)
def test_columns_are_chosen_by_heading_and_content(save, columns, chosen, unread):
    info = describe_reviews(save(table(columns), "export.csv"))
    assert (info.columns, info.text_columns, info.unread) == (tuple(columns), tuple(chosen), tuple(unread))
    assert all(repr(name) in info.notes[0] for name in chosen)
    assert all(repr(name) in info.notes[1] for name in unread)


@pytest.mark.parametrize(
    ("polarity", "headings"),
    [
        ("positive", ["Pros", "Positive_Review", "likes", "What did you like best?", "What went well?", "优点"]),
        ("negative", ["cons", "NegativeReview", "What did you like least?", "What didn't you like?", "缺点"]),
        ("negative", ["What could we improve?", "What could we have done better?", "Dislikes"]),
        ("negative", ["What frustrates you most?", "What features would you like to see?", "What should we add?"]),
        ("negative", ["What is missing?", "What would you do differently?", "What didn't work well?", "Suggestions"]),
        ("negative", ["Why did you cancel?", "Reason for leaving", "What almost stopped you from buying?"]),
        ("negative", ["Did you have any problems?", "How can we make your next visit better?", "Pain points"]),
        ("negative", ["What would you like us to change?", "What could have been improved?", "Least favourite part"]),
        ("negative", ["Was hat Ihnen nicht gefallen?", "Kontra", "Points faibles", "¿Qué podemos mejorar?", "Contro"]),
        (
            "negative",
            ["Qu'avez-vous le moins aimé ?", "Contras", "Minpunten", "Wady", "Недостатки", "デメリット", "단점"],
        ),
        ("positive", ["Was hat Ihnen gefallen?", "Points forts", "Prós", "Pregi", "Zalety", "Достоинства", "メリット"]),
        ("positive", ["What do we do well?", "What should we keep doing?", "¿Qué le gustó más?", "Voordelen", "장점"]),
        (None, ["How has the app improved your work?", "What problems does it solve?", "Anything else to add?"]),
        (None, ["Any other comments or concerns?", "Comments or suggestions", "Would you return?", "Issue", "Work"]),
        (None, ["Vorteile und Nachteile", "Pros y contras", "Why would you return?"]),
        (None, ["Pros and cons", "What did you like or dislike?", "Would you like to add anything?", "Product"]),
        (None, ["Opinión con detalle", "What was your stay like?", "Consumer"]),
    ],
)
def test_what_a_heading_implies(polarity, headings):
    assert [implied_polarity(heading) for heading in headings] == [polarity] * len(headings)


def test_a_row_says_where_each_part_lies(save):
    path = save("cons,headline,pros,stars\nParking,Fine stay, The pool ,4\nNone.,Fine,#NAME?,3\n-,,n/a,1\n", "a.csv")
    first, second, third = stream_texts(path)
    assert first.text == "Fine stay\nPros: The pool\nCons: Parking"
    assert first.parts == (Part("headline", 0, 9), Part("pros", 16, 24, "positive"), Part("cons", 31, 38, "negative"))
    assert first.columns == {"cons": "Parking", "headline": "Fine stay", "pros": " The pool ", "stars": "4"}
    assert (second.text, third.error) == ("Fine", "empty text")


@pytest.mark.parametrize("others", [{}, {"score": [6, 9, 7]}])
@pytest.mark.parametrize("question", ["What should we improve?", "What frustrates you most about our app?"])
def test_a_lone_column_is_read_under_its_heading(save, question, others):
    said = ["Faster search across my folders", "Nothing", "Shorter queues"]
    first, second, _ = stream_texts(save(table(others | {question: said}), "a.csv"))
    assert (first.text, first.columns[question]) == (f"Cons: {said[0]}", said[0])
    assert first.parts == (Part(question, 6, len(first.text), "negative"),)
    assert (second.text, second.error) == ("Nothing", None)


@pytest.mark.parametrize("first", ["What's not to like?", "Why do you hate your customers?", "What a letdown!"])
def test_a_first_review_that_asks_something_is_no_heading(save, first):
    assert [each.text for each in stream_texts(save(table({first: TITLES}), "a.csv"))] == [first, *TITLES]


def test_a_letter_of_complaint_is_read_as_it_stands(save):
    assert [each.text for each in stream_texts(save(table({"Complaint text": BODIES}), "a.csv"))] == BODIES


def test_a_title_that_only_repeats_the_body_is_read_once():
    rows = [{"title": "Great bed", "text": "Great bed, and quiet."}, {"title": "Nice", "text": "Nicely done."}]
    assert [row.text for row in stream_texts(rows)] == ["Great bed, and quiet.", "Nice\nNicely done."]


def test_a_qualtrics_question_is_its_columns_heading(save):
    rows = (
        "ResponseId,Q1,Q2\nResponse ID,What did you like?,What could be better?\nR_1,The pool,Parking\nR_2,Bed,Lift\n"
    )
    first, _ = stream_texts(save(rows))
    assert (first.row, first.text, first.columns["Q2"]) == (1, "Pros: The pool\nCons: Parking", "Parking")


@pytest.mark.parametrize("above", ["Guest survey\n\n", "Guest,,Stay\n", ""])
def test_an_unknown_header_is_found_under_a_title(save, above):
    rows = list(stream_texts(save(above + table({"nr": [1, 2, 3], "Said": BODIES, "Stars": [4, 3, 1]}), "a.csv")))
    assert [row.text for row in rows] == BODIES


@pytest.mark.parametrize("content", ["1,The bed was firm.\n2,The lift broke.\n", "Inn,The bed was firm.\nInn,Bad.\n"])
def test_a_first_review_is_never_taken_for_a_header(save, content):
    with pytest.raises(DataError, match="--no-header") as refusal:
        next(stream_texts(save(content, "a.csv")))
    assert len(refusal.value.columns) == 2


def test_check_counts_and_takes_several_columns(save, command):
    path = save("id,a,b\n1,Good bed,Bad lift\n2,good  bed,bad lift\n3,,n/a\n4,Fine,view,extra\n", "a.csv")
    options = ["--reviews", path, "--text-column", "b", "--text-column", "2"]
    found = json.loads(command("check", *options, "--json").out)
    assert [found[key] for key in ("rows", "empty", "duplicates", "broken")] == [4, 1, 1, 1]
    assert found["first"][0] == "Bad lift\nGood bed"
    shown = command("check", *options).out
    assert "4 (1 empty, 1 duplicate, 1 broken)" in shown and "read from 'b', 'a'" in shown


def test_a_lone_filler_in_a_file_is_no_review(save):
    assert [not row.error for row in stream_texts(save("text\nN/A\nNo\nGood bed.\n", "a.csv"))] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    "counts",
    [
        {"up": [0, 1, 0], "down": [0, 0, 1], "net": [0, 1, -1]},
        {"helpful": [-1, 1, 0], "vote_balance": [0, -1, 1]},
        {"change": [-1, 7, 0], "drift": [-1, 0, 30]},
    ],
)
def test_counts_are_not_categories(save, counts):
    with pytest.raises(DataError, match="check --reviews"):
        read(save(table({"text": BODIES} | counts)))


def test_a_target_that_is_a_class_is_no_aspect(save):
    assert not describe_reviews(save(table({"text": BODIES, "target": [0, 4, "positive"]}))).has_aspects


def test_minus_two_is_a_label_only_on_a_scale_that_has_two(save):
    sheet = save(table({"text": BODIES, "star": [1, 1, 1], "bed": [1, -2, -2], "view": [-2, 0, -2]}))
    assert [(row.aspect, row.label) for row in read(sheet)] == [("bed", "positive"), ("view", "neutral")]
    scale = save(table({"text": BODIES, "bed": [2, "", -2]}))
    assert [row.label for row in read(scale, categories=["bed"])] == ["2", "-2"]


def test_a_category_is_an_aspect_only_with_a_sign_of_it(save):
    assert next(stream(save(table({"text": BODIES, "category": ["room", "view", "service"]})))).aspect == "room"
    products = {"text": BODIES, "category": ["Hotel", "Hostel", "Inn"]}
    assert next(stream(save(table(products)), category="category")).aspect == "hotel"
    labelled = save(table(products | {"sentiment": ["pos", "neg", "neg"]}))
    assert not describe_reviews(labelled).has_aspects
    assert [row.category for row in read(labelled)] == ["hotel", "hostel", "inn"]
    with pytest.raises(DataError, match="--category-column"):
        read(save(table(products)))


@needs_data
@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [
        ("employers.csv", ("headline", "pros", "cons"), 9999),
        ("memory-cards.csv", ("reviewText",), 4915),
        ("phones.csv", ("Review",), 1663),
    ],
)
def test_real_exports_are_read_whole(name, columns, rows):
    info = describe_reviews(DATA / "raw" / name)
    assert (info.text_columns, info.unread, info.rows, info.broken, info.has_aspects) == (columns, (), rows, 0, False)


def test_what_staff_will_do_is_no_part_of_a_review(save):
    rows = "".join(f"The lid of kettle {n} rattles when it boils.,Thank customer {n} by mail today\n" for n in range(5))
    assert "Thank" not in next(stream_texts(save(f"review,Improvement plan\n{rows}"))).text
