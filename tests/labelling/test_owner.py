"""A folder of labels knows its model."""

import json
import shutil

import pytest
from suggester import REVIEWS, Suggester, label_truly
from tiny import tiny_model

from bertcl import BertclError, DataError
from bertcl.pipelines.labelling import Labelling, label_file

# As release 0.1 wrote them.
MARK = {"aspect": "room", "label": "positive", "start": 4, "end": 8, "opinion": "great", "opinion_start": 12}
RELEASED = {
    "train.jsonl": {"text": REVIEWS[0], **MARK, "opinion_end": 17, "decided": 1},
    "test.jsonl": {"text": REVIEWS[1], "aspect": "", "label": "no opinion", "decided": 2, "for_testing": True},
    "skipped.jsonl": {"text": REVIEWS[2], "decided": 3},
    "rounds.json": [{"reviews": 1, "revision": 2, "before": None, "after": None}],
}


@pytest.fixture
def begin(tmp_path):
    def begin(model, reviews=REVIEWS, domain="inns", **options):
        (tmp_path / "reviews.csv").write_text("\n".join(["review", *reviews]))
        return label_file(model, tmp_path / "reviews.csv", domain, **options)

    return begin


def test_another_model_is_refused_but_one_that_has_moved_is_not(begin, model_copy, encoder_dir, tmp_path):
    with begin(model_copy, private=True) as labelling:
        labelling.decide(REVIEWS[0], [])
    copy, moved = shutil.copytree(model_copy, tmp_path / "copy"), tmp_path / "moved"
    for other in copy, tiny_model(tmp_path / "other", encoder_dir).path:
        with pytest.raises(DataError, match="labels of another model"):
            begin(other, REVIEWS[5:], private=True)
    model_copy.rename(moved)
    with pytest.raises(DataError, match="labels of another model"):
        begin(tiny_model(model_copy, encoder_dir).path)
    with begin(moved) as labelling:
        labelling.model.pin("hotels")
    with begin(moved) as labelling:
        assert labelling.status().train + labelling.status().test == 1


def test_private_labels_stay_private_without_the_flag(tmp_path):
    with Labelling(Suggester(), REVIEWS, "inns", tmp_path, private=True) as labelling:
        label_truly(labelling, 1)
    with Labelling(Suggester(), REVIEWS, "inns", tmp_path) as labelling:
        labelling.learn().result()
    assert labelling.model.lessons[0].private


def test_asking_in_vain_for_privacy_leaves_the_labels_shared(tmp_path):
    with Labelling(model := Suggester(), REVIEWS, "inns", tmp_path) as labelling:
        label_truly(labelling, 1)
        labelling.learn().result()
    with pytest.raises(BertclError, match="cannot become private"):
        Labelling(model, REVIEWS, "inns", tmp_path, private=True)
    with Labelling(model, REVIEWS, "inns", tmp_path) as labelling:
        assert labelling.status().train == 1


@pytest.mark.parametrize(
    ("domain", "reviews", "is_named", "opens"),
    [
        ("inns", REVIEWS, False, True),
        ("hotels", REVIEWS[5:], False, True),
        ("inns", REVIEWS[5:], True, True),
        ("inns", REVIEWS[5:], False, False),
    ],
    ids=["the same reviews", "the model that it taught", "named", "a stranger"],
)
def test_a_released_folder_opens_whole_unless_it_may_be_anothers(begin, model_copy, domain, reviews, is_named, opens):
    (folder := model_copy.parent / f"{domain}-labels").mkdir()
    for name, content in RELEASED.items():
        (folder / name).write_text(json.dumps(content) + "\n")
    if opens:
        with begin(model_copy, reviews, domain, out=folder if is_named else None) as labelling:
            status = labelling.status()
        assert (status.train, status.test, status.skipped, len(status.rounds)) == (1, 1, 1, 1)
    else:
        with pytest.raises(DataError, match="does not say which model"):
            begin(model_copy, reviews, domain)
    assert {name: json.loads((folder / name).read_text()) for name in RELEASED} == RELEASED
