import random

import pytest
import torch
from tiny import ASPECTS, OPINIONS, tiny_model

from bertcl import Example, Model
from bertcl.core.review import Analysis, Opinion
from bertcl.evaluation.metrics import found_scores
from bertcl.method.pointers import pointers, span_scores
from bertcl.runtime.opinions import OUTPUTS, WIDEST


def triplets(count, seed=0):
    """Each review has an opinion with an aspect, and then one with none."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        aspect, labels = chance.choice(ASPECTS["cameras"]), chance.choices(["positive", "negative"], k=2)
        first, second = (chance.choice(OPINIONS[label]) for label in labels)
        text = f"the {aspect} is {first} . i think {second} !"
        for about, word, label, start in (aspect, first, labels[0], 8 + len(aspect)), ("", second, labels[1], -2):
            start = start if about else len(text) + start - len(word)
            rows.append(Example(text, about, label, opinion=word, opinion_start=start, opinion_end=start + len(word)))
    return rows


@pytest.fixture(scope="module", params=["span", "pair"])
def folder(request, tmp_path_factory, encoder_dir):
    model = tiny_model(path := tmp_path_factory.mktemp("opinions"), encoder_dir, layout=request.param, max_tokens=32)
    model.learn("cameras", triplets(60), epochs=15, extract_epochs=8)
    return path


def test_it_learns_triplets_with_and_without_an_aspect(folder):
    found = Model.open(folder).evaluate(triplets(30, seed=1)).found
    assert found["opinions"].f1 > 0.9 and found["aspects"].f1 > 0.9 and found["triplets"].f1 > 0.7


def test_a_long_review_is_read_whole_and_predict_agrees(folder):
    model, text = Model.open(folder), " ".join(dict.fromkeys(row.text for row in triplets(20, seed=2)))
    (analysis,) = model.analyze(text)
    assert analysis.opinions[-1].end > len(text) - 40
    assert all(text[each.start : each.end] == each.opinion for each in analysis.opinions)
    answers = model.predict([Example(text, each.aspect, None, each.start, each.end) for each in analysis.aspects])
    assert len(answers) > 10
    assert [each.scores for each in analysis.aspects] == [pytest.approx(each.scores, abs=1e-5) for each in answers]


def test_spans_and_pointers_stay_within_their_rows():
    logits = torch.randn(9, len(OUTPUTS), generator=torch.Generator().manual_seed(0))
    possible = span_scores(logits, [5, 4])[0][:, 0] > -1000
    assert possible.shape == (9, WIDEST) and possible.sum(1).tolist() == [0, 3, 2, 1, 0, 0, 2, 1, 0]
    together, alone = pointers(logits, [5, 4], [(1, range(1, 2))]), pointers(logits[5:], [4], [(0, range(1, 2))])
    torch.testing.assert_close(together[0, :3], alone[0, :3])
    assert together[0, :3].exp().sum() == pytest.approx(1)


def test_scores_from_end_to_end_by_hand():
    text = "Poor bed. Awful. Lovely pool."
    gold = [
        Example(text, "bed", "negative", opinion="Poor"),
        Example(text, "general", "negative", category="general", opinion="Awful"),
        Example(text, "pool", "positive", opinion="Lovely"),
    ]
    found = (
        Opinion("Poor", 0, 4, "negative", {}, None, "bed", 5, 8),
        Opinion("Lovely", 17, 23, "negative", {}),
    )
    scores = found_scores(gold, [Analysis(text, "hotels", (), 1, opinions=found)])
    counts = {name: (each.right, each.found, each.gold) for name, each in scores.items()}
    assert counts["opinions"] == (2, 2, 3) and counts["triplets"] == (1, 2, 3) and counts["complaints"] == (1, 2, 2)
    assert (scores["triplets"].precision, scores["triplets"].f1) == (0.5, 0.4)
