"""The headings "Pros:" and "Cons:" speak for words that hold no opinion of their own."""

import json

import pytest

from bertcl.data import POLARITIES, read
from bertcl.inference.headings import heed_headings
from bertcl.inference.opinions import Judged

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
    assert [found.scores[span]["negative"] for span in found.aspects] == [1, 1]


@pytest.mark.parametrize(
    ("text", "opinions", "labels"),
    [
        ("Cons: lovely stay", [((6, 12), None)], POLARITIES),
        ("Cons: I can't think of any", [], POLARITIES),
        ("Cons: Parking", [], ("bug", "wish")),
        ("The Cons: Parking", [], POLARITIES),
    ],
)
def test_the_models_own_opinions_denials_and_other_labels_are_left_alone(text, opinions, labels):
    judged = Judged([], opinions, {span: GOOD for span, _ in opinions})
    assert heed_headings(text, judged, labels) == judged
