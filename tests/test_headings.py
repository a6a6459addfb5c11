"""The headings "Pros:" and "Cons:" speak for words that hold no opinion of their own."""

import json

import pytest

from bertcl.core.example import POLARITIES
from bertcl.data import read
from bertcl.runtime.headings import heed_headings
from bertcl.runtime.opinions import Judged

GOOD = {"negative": 0.1, "neutral": 0.1, "positive": 0.8}


def test_a_bare_name_under_cons_is_a_complaint_in_the_output_and_in_label_studio(command, tmp_path):
    (file := tmp_path / "export.csv").write_text("id,Liked,Disliked\n1,Location,Parking\n", encoding="utf-8")
    done = command("analyze", file, "--json", "--label-studio", tmp_path / "tasks.json")
    expected = [("Location", "positive"), ("Parking", "negative")]
    assert [(each["aspect"], each["label"]) for each in json.loads(done.out)["opinions"]] == expected
    assert "read from 'Liked', 'Disliked'" in done.err
    (task,) = json.loads((tmp_path / "tasks.json").read_text(encoding="utf-8"))
    accepted = read([{"data": task["data"], "annotations": task["predictions"]}])
    assert [(each.aspect, each.label) for each in accepted] == expected


def test_each_aspect_of_a_list_takes_the_polarity_and_the_heading_is_no_aspect():
    aspects = [(0, 4), (6, 9), (14, 18)]
    found = heed_headings("Cons: bed and wifi", Judged(aspects, [], dict.fromkeys(aspects, GOOD)), POLARITIES)
    assert (found.aspects, found.opinions) == (aspects[1:], [((6, 18), (6, 9)), ((6, 18), (14, 18))])
    assert said("Cons: bed and wifi", found) == [("bed and wifi", "negative")] * 2


def test_an_opinion_is_not_about_a_thing_under_another_heading():
    scores = dict.fromkeys([(6, 9), (16, 20)], GOOD)
    found = heed_headings("Pros: pay\nCons: rude", Judged([(6, 9)], [((16, 20), (6, 9))], scores), POLARITIES)
    assert found.opinions == [((6, 9), (6, 9)), ((16, 20), None)]


def said(text, found):
    return [(text[slice(*span)], max(found.scores[span], key=found.scores[span].get)) for span, _ in found.opinions]


def test_each_point_of_a_list_is_an_opinion():
    text = "Pros: - gym, free parking\n* Good pay.\nCons: shifts; they moved me to a far site"
    found = heed_headings(text, Judged([], [((28, 32), None)], {(28, 32): GOOD}), POLARITIES)
    assert said(text, found) == [
        *((words, "positive") for words in ("gym", "free parking", "Good")),
        ("shifts; they moved me to a far site", "negative"),
    ]


@pytest.mark.parametrize(("chance", "label"), [(0.8, "negative"), (0.98, "positive")])
def test_a_heading_outweighs_the_model_unless_that_is_sure(chance, label):
    scores = {(6, 10): {"negative": 1 - chance, "positive": chance}}
    found = heed_headings(text := "Cons: long hours", Judged([], [((6, 10), None)], scores), POLARITIES)
    assert said(text, found) == [("long", label)]
    assert sum(found.scores[6, 10].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Cons: None at all", False),
        ("Cons: can't think of any", False),
        ("Cons: nothing works", True),
        ("Pros: none", True),
    ],
)
def test_having_no_cons_is_no_complaint(text, kept):
    span = 6, len(text)
    assert bool(heed_headings(text, Judged([], [(span, None)], {span: GOOD}), POLARITIES).opinions) == kept


@pytest.mark.parametrize(
    ("text", "labels"),
    [("Cons: I can't think of any", POLARITIES), ("Cons: Parking", ("bug", "wish")), ("The Cons: Parking", POLARITIES)],
)
def test_a_denial_other_labels_and_other_words_make_no_opinion(text, labels):
    assert heed_headings(text, Judged([], [], {}), labels) == Judged([], [], {})
