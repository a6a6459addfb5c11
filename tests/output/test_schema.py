import csv
import json
from dataclasses import replace

from bertcl import Analysis, Aspect, Opinion
from bertcl.output.files import open_output
from bertcl.output.schema import review_json, write_reviews

BAD, GOOD = {"negative": 0.9, "positive": 0.1}, {"negative": 0.2, "positive": 0.8}
REVIEW = Analysis(
    "Sharp, heavy lens. Too dear. A strap.",
    "cameras",
    (Aspect("lens", 13, 17, "positive", GOOD), Aspect("strap", 31, 36, "positive", GOOD)),
    1,
    opinions=(
        Opinion("Sharp", 0, 5, "positive", GOOD, "lens", "lens", 13, 17),
        Opinion("heavy", 7, 12, "negative", BAD, "lens", "lens", 13, 17),
        Opinion("Too dear", 19, 27, "negative", BAD, "price"),
    ),
)


def table(path, *analyses, **cells):
    answers = [replace(each, columns=cells) for each in analyses]
    with open_output(path) as writer:
        write_reviews(writer, answers, list(BAD))
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_json_reads_back():
    line = json.dumps(review_json(replace(REVIEW, columns={"id": 7})))
    assert Analysis.from_json(json.loads(line)) == REVIEW


def test_a_row_for_each_opinion_and_for_each_term_without_one(tmp_path):
    rows = table(tmp_path / "out.csv", REVIEW, topic="mine")
    assert [(row["aspect"], row["opinion"], row["topic"], row["label"], row["confidence"]) for row in rows] == [
        ("lens", "Sharp", "lens", "positive", "0.8"),
        ("lens", "heavy", "lens", "negative", "0.9"),
        ("", "Too dear", "price", "negative", "0.9"),
        ("strap", "", "", "positive", "0.8"),
    ]
    assert {(row["text"], row["input_topic"]) for row in rows} == {(REVIEW.text, "mine")}


def test_a_row_for_each_topic_that_was_named(tmp_path):
    named = tuple(Aspect(name, None, None, "negative", BAD) for name in ("lens", "size"))
    rows = table(tmp_path / "out.csv", replace(REVIEW, aspects=named))
    assert [(row["aspect"], row["opinion"]) for row in rows] == [("lens", "Sharp; heavy"), ("size", "")]


def test_a_model_without_opinions_adds_no_column_and_renames_none(tmp_path):
    row, _ = table(tmp_path / "out.csv", replace(REVIEW, opinions=()), topic="mine")
    assert " ".join(row) == (
        "topic review_number text domain aspect start end label confidence score_negative score_positive revision "
        "flags error language"
    )


def test_the_files_own_columns_come_first_and_only_a_clash_renames_one(tmp_path):
    own = dict.fromkeys(["id", "score_nps", "opinions", "Label", "score_positive"], 1)
    row, *_ = table(tmp_path / "out.csv", REVIEW, **own)
    assert list(row)[:6] == ["id", "score_nps", "opinions", "input_Label", "input_score_positive", "review_number"]


def test_a_very_long_review_is_written_once(tmp_path):
    text = "bad lens. " * 8000
    aspects = tuple(Aspect("lens", at + 4, at + 8, "negative", BAD) for at in range(0, len(text), 10))
    rows = table(tmp_path / "out.csv", Analysis(text, "cameras", aspects, 1), id="7", copy=text)
    assert (rows[0]["text"], rows[0]["copy"], len(rows)) == (text, text, 8000)
    assert {(row["text"], row["copy"], row["id"]) for row in rows[1:]} == {("", "", "7")}
    assert (tmp_path / "out.csv").stat().st_size < 1_000_000
