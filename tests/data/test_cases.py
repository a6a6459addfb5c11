"""A small file of each kind that other tools write. `cases/expected.json` has the right values."""

import json
import shutil
from pathlib import Path

import pytest

from bertcl.core.errors import DataError
from bertcl.data import describe_reviews, read, stream, stream_texts
from bertcl.data.spans import hits, is_named

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
FOR_A_MODEL = ("emoji-touching.csv", "html-entities.csv")  # Their labels are answers, and are not in the files.
ROWS = {
    name: [(text, aspect, None if name in FOR_A_MODEL else label) for text, aspect, label in case["rows"]]
    for name, case in EXPECTED.items()
    if "rows" in case
}
TEXTS = {name: case["texts"] for name, case in EXPECTED.items() if "texts" in case}
TEXTS["pros-cons.csv"] = [
    "Pros: The garden was peaceful\nCons: The lift was out of order",
    "Pros: Friendly porter",
    "Cons: Thin walls and a cold shower",
]
TEXTS["title-named-review.csv"] = [
    f"{title}\n{body}"
    for title, body in zip(("fair", "superb", "awful", "nice"), TEXTS["title-named-review.csv"], strict=True)
]
UNLABELLED = sorted(TEXTS.keys() - ROWS.keys())


def test_every_file_is_a_case():
    assert {path.name for path in CASES.iterdir()} == {"expected.json", *ROWS, *TEXTS}


@pytest.mark.parametrize("name", ROWS)
def test_rows(name, command):
    table = read(CASES / name)
    assert [(row.text, row.aspect, row.label) for row in table] == ROWS[name]
    assert all(hits(row.text, row.aspect, row.start, row.end) for row in table if row.start is not None)
    assert [row.reason for row in table.set_aside] == ["not annotated, or rejected"] * (name == "prodigy.jsonl")
    assert [(row.text, row.aspect, row.error) for row in stream(CASES / name)] == [
        (*row[:2], None) for row in ROWS[name]
    ]
    assert describe_reviews(CASES / name).has_aspects
    assert json.loads(command("check", CASES / name, "--json").out)["rows"] == len(ROWS[name])


@pytest.mark.parametrize("name", TEXTS)
def test_texts(name, command):
    assert [row.text for row in stream_texts(CASES / name)] == TEXTS[name]
    shown = json.loads(command("check", "--reviews", CASES / name, "--json").out)
    assert (shown["rows"], shown["first"], shown["empty"]) == (len(TEXTS[name]), TEXTS[name], 0)


@pytest.mark.parametrize("name", sorted(TEXTS.keys() - {"brat.ann"}))
def test_the_name_of_the_file_is_not_needed(name, tmp_path):
    assert [row.text for row in stream_texts(shutil.copy(CASES / name, tmp_path / "upload"))] == TEXTS[name]


@pytest.mark.parametrize("name", UNLABELLED)
def test_whole_reviews_give_no_labelled_row(name, command):
    assert not describe_reviews(CASES / name).has_aspects
    with pytest.raises(DataError, match="check --reviews"):
        next(stream(CASES / name))
    assert "check --reviews" in command("check", CASES / name, status=2).err


def test_a_tag_may_hold_a_category():
    assert {row.category for row in read(CASES / "doccano-category.jsonl")} == {"build"}
    assert {row.category for row in read(CASES / "objects-under-labels.jsonl")} == {None}


def test_pairs_keep_their_opinions():
    assert [row.opinion for row in read(CASES / "aspect-opinion-pairs.txt")] == ["rattles", "love", "drips"]


def test_an_aspect_inside_another_word_is_not_named():
    assert [is_named(row) for row in read(CASES / "aspect-inside-a-word.csv")] == [False] * 4
