import json
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from suggester import REVIEWS, Suggester, label_truly, true_marks
from tiny import OPINIONS

from bertcl import BertclError, DataError, GuardError, Model, read
from bertcl.pipelines.labelling import Labelling, Mark
from bertcl.pipelines.labelling.decisions import Decision
from bertcl.pipelines.labelling.score import score


@pytest.fixture
def begin(tmp_path):
    with ExitStack() as stack:

        def begin(reviews=REVIEWS, model=None, folder="labels", **options):
            model = model or Suggester(great="positive")
            return stack.enter_context(Labelling(model, reviews, "inns", tmp_path / folder, **options))

        yield begin


def test_decisions_are_on_disk_at_once_as_rows_that_learn_reads(begin):
    texts = ["😀 the room is great. never again", "=1+1\u2028 we came\r\non monday "]
    labelling = begin(texts)
    labelling.decide(texts[0], [Mark(21, 32, "negative"), Mark(14, 19, "positive", 6, 10)])
    labelling.decide(other := labelling.offer().text, [])
    (both := labelling.folder / "all.jsonl").write_bytes(b"".join(map(Path.read_bytes, labelling.folder.glob("t*"))))
    table = read(both)
    assert {(row.text, row.label, row.start, row.end, row.opinion, row.opinion_start) for row in table} == {
        (texts[0], "positive", 6, 10, "great", 14),
        (texts[0], "negative", None, None, "never again", 21),
    }
    assert (table.bare, table.set_aside) == ([other], [])
    assert labelling.offer() is None


def test_a_restart_keeps_every_decision_and_their_order(begin):
    first = begin()
    offers = label_truly(first, 5)
    first.skip(skipped := first.offer().text)
    first.close()

    again = begin()
    status = again.status()
    assert (status.train, status.test, status.skipped, status.left) == (4, 1, 1, len(REVIEWS) - 6)
    assert again.offer().text not in {skipped, *(offer.text for offer in offers)}
    again.undo()
    assert again.offer().text == skipped
    for offer in reversed(offers):
        again.undo()
        assert (again.offer().text, list(again.offer().marks)) == (offer.text, true_marks(offer.text))
    with pytest.raises(DataError, match="no decision"):
        again.undo()
    assert [(again.folder / f"{pile}.jsonl").read_text() for pile in ("train", "test", "skipped")] == [""] * 3


def test_undoing_loses_no_work_even_through_a_restart(begin):
    first, decided = begin(), []
    for marks in [Mark(0, 3, "neutral")], [], [Mark(0, 3, "negative", 4, 7)]:
        first.decide(text := first.offer().text, marks)
        decided.append((text, marks))
    for _ in decided:
        first.undo()
    first.close()

    again = begin()
    for text, marks in decided:
        offer = again.offer()
        assert (offer.text, list(offer.marks)) == (text, marks)
        again.decide(text, offer.marks)
    assert (again.status().train, (again.folder / "undone.jsonl").read_text()) == (3, "")


def test_a_kill_in_the_middle_of_an_undo_keeps_the_marks(begin):
    first = begin()
    (offer,) = label_truly(first, 1)
    before = (first.folder / "train.jsonl").read_bytes()
    first.undo()
    first.close()
    (first.folder / "train.jsonl").write_bytes(before)
    assert (again := begin()).status().train == 0 and list(again.offer().marks) == true_marks(offer.text)


def test_each_window_has_its_own_review_and_its_own_undo(begin):
    labelling = begin()
    mine, theirs = labelling.offer("a").text, labelling.offer("b").text
    labelling.decide(mine, [], "a")
    labelling.decide(theirs, [], "b")
    labelling.undo("a")
    assert labelling.offer("a").text == mine != labelling.offer("b").text
    with pytest.raises(DataError, match="no decision of this window"):
        labelling.undo("a")
    assert theirs in (labelling.folder / "train.jsonl").read_text()


def test_the_score_is_back_after_a_restart_at_the_end_of_the_file(begin, until):
    label_truly(first := begin(), len(REVIEWS))
    score = first.status().score
    first.close()
    assert (again := begin()).offer() is None
    assert until(lambda: again.status().score == score) and score.reviews > 1


@pytest.mark.parametrize("text", REVIEWS[:10])  # Some of these would be test reviews.
def test_one_review_is_enough_to_learn(begin, text):
    label_truly(labelling := begin([text]), 1)
    assert labelling.learn().result().reviews == 1


def test_nothing_is_learned_twice_unless_it_was_rolled_back(begin):
    label_truly(labelling := begin(), 2)
    done = labelling.learn().result()
    assert not labelling.status().can_learn
    assert labelling.learn().result() == done and len(labelling.model.lessons) == 1
    labelling.model.domains = {}
    assert labelling.status().can_learn


def test_a_round_that_loses_on_the_test_reviews_saves_nothing(begin):
    labelling = begin(model=Suggester(**{word: label for label, words in OPINIONS.items() for word in words}))
    while offer := labelling.offer():
        labelling.decide(
            offer.text, [each if offer.is_test else replace(each, label="positive") for each in offer.marks]
        )
    with pytest.raises(GuardError):
        labelling.learn().result()
    status = labelling.status()
    assert (labelling.model.lessons, status.rounds, status.can_learn) == ([], (), False)
    assert "complaints found went from" in status.failure


def test_words_cannot_have_two_labels(begin):
    labelling = begin(["not good"])
    for other in Mark(0, 8, "positive"), Mark(4, 8, "positive"):
        with pytest.raises(DataError, match="two labels"):
            labelling.decide("not good", [Mark(0, 8, "negative"), other])


def test_every_fifth_review_is_for_testing_and_is_never_learned(begin):
    labelling = begin()
    offers = label_truly(labelling, 15)
    assert [offer.is_test for offer in offers] == [False, False, False, False, True] * 3
    labelling.learn().result()
    labelling.learn(epochs=2).result()
    first, second = labelling.model.lessons
    assert {row.text for row in first.rows} == {offer.text for offer in offers if not offer.is_test}
    assert (first.update, second.update) == (False, True)


def test_a_review_is_for_testing_whatever_the_file_the_seed_and_its_spacing(begin):
    def tested(reviews, seed):
        offers = label_truly(begin(reviews, folder=str(seed), seed=seed), len(REVIEWS))
        return {" ".join(offer.text.lower().split()) for offer in offers if offer.is_test}

    assert (
        tested(REVIEWS + REVIEWS, 1) == tested([text.upper().replace(" ", "  ") for text in REVIEWS[::-1]], 2) != set()
    )


def test_the_order_is_shuffled_by_the_seed_whatever_the_order_of_the_file(tmp_path):
    def order(name, reviews, seed):
        with Labelling(Suggester(), reviews, "hotels", tmp_path / name, seed=seed) as labelling:
            return [offer.text for offer in label_truly(labelling, 10)]

    assert order("a", REVIEWS, 1) == order("b", REVIEWS[::-1], 1) != order("c", REVIEWS, 2)


def test_labelling_goes_on_while_it_learns_and_the_score_rises(begin, until):
    labelling = begin(model=Suggester())
    label_truly(labelling, 20)
    assert labelling.status().score.f1 == 0
    labelling.model.may_learn.clear()
    learning = labelling.learn()
    until(lambda: labelling.status().learning == ("opinions", 1, 4))
    label_truly(labelling, 1)
    with pytest.raises(BertclError, match="learning already"):
        labelling.learn()
    assert labelling.offer().marks == ()

    labelling.model.may_learn.set()
    done = learning.result()
    assert (done.reviews, done.before.f1, done.after.f1, done.after.reviews) == (16, 0, 1, 4)
    assert list(labelling.offer().marks) == true_marks(labelling.offer().text)
    labelling.close()
    assert begin().status().rounds == (done,)


def test_closing_stops_a_round(begin):
    labelling = begin()
    label_truly(labelling, 1)
    labelling.model.may_learn.clear()
    learning = labelling.learn()
    labelling.close()
    with pytest.raises(CancelledError):
        learning.result()
    assert labelling.model.lessons == []


def test_the_interval_is_wide_for_few_reviews_even_if_they_agree():
    def scored(right, wrong):
        decisions = [
            Decision(text, "test", tuple(true_marks(text)), 0) for text in [REVIEWS[0]] * right + [REVIEWS[1]] * wrong
        ]
        return score([(each, Suggester(great="positive").analyze([each.text], None)[0]) for each in decisions])

    few, many = scored(2, 2), scored(100, 100)
    assert few.f1 == many.f1 == pytest.approx(2 / 3)  # a precision of 1 and a recall of a half
    assert few.low < many.low - 0.2 < many.f1 < many.high < few.high
    assert (many.low, many.high) == pytest.approx((0.605, 0.728), abs=0.015)  # from 0.5 ± 1.96 * 0.035 of recall
    assert scored(2, 0).low < 0.5
    assert scored(0, 0) is None


def test_a_mark_that_says_nothing_of_requests_or_harm_is_scored_like_any_other():
    (review,) = Suggester(great="positive").analyze([REVIEWS[0]], None)
    marks = tuple(replace(mark, trait=None) for mark in true_marks(review.text))
    assert score([(Decision(review.text, "test", marks, 0), review)]).f1 == 1


@pytest.mark.parametrize(
    "mark",
    [
        Mark(0, 99, "positive"),
        Mark(3, 4, "positive"),
        Mark(-2, 3, "positive"),
        Mark(0, 3, "good"),
        Mark(0, 3, "positive", 4),
    ],
)
def test_a_mark_that_does_not_fit_is_refused(begin, mark):
    labelling = begin()
    with pytest.raises(DataError, match="Each mark"):
        labelling.decide(labelling.offer().text, [mark])
    assert list(labelling.folder.glob("*.jsonl")) == []


def test_no_decision_is_written_over(begin):
    labelling = begin()
    (offer,) = label_truly(labelling, 1)
    with pytest.raises(DataError, match="decided already"):
        labelling.decide(offer.text, [])
    with pytest.raises(DataError, match="being labelled already"):
        begin()
    labelling.close()

    path = labelling.folder / "train.jsonl"
    path.write_text(content := path.read_text() + json.dumps({"text": "mine", "aspect": "mine", "label": "positive"}))
    with pytest.raises(DataError, match="Line 2 of"):
        begin()
    assert path.read_text() == content


def test_a_real_model_learns_the_decisions(begin, model_copy):
    labelling = begin([*REVIEWS, "we came on monday"], Model.open(model_copy))
    labelling.decide("we came on monday", [])
    label_truly(labelling, 30)
    done = labelling.learn(epochs=15, max_drop=100).result()
    assert done.after.f1 > done.before.f1
    assert Model.open(model_copy).domain("inns").revision == done.revision
