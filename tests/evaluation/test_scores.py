import csv
import json
from dataclasses import asdict, replace

import pytest
from scipy.stats import binomtest
from tasks.test_opinions import triplets
from tiny import save_rows, toy_rows

from bertcl import BertclWarning, Model, read
from bertcl.core.results import Interval
from bertcl.evaluation.intervals import change_interval, macro_f1_interval, share_interval
from bertcl.pipelines import evaluate_file

pytestmark = pytest.mark.usefixtures("few_probes")

OTHER = {"positive": "negative", "negative": "positive"}


@pytest.fixture(scope="module")
def model(model_dir):
    return Model.open(model_dir)


@pytest.fixture(scope="module")
def rows(model):
    """Six that it answers as positive, two of them labelled negative. Four as negative, one labelled positive."""
    distinct = list(dict.fromkeys(toy_rows(seed=1)))
    answered = [
        replace(row, label=each.label) for row, each in zip(distinct, model.predict(distinct, "cameras"), strict=True)
    ]
    positive, negative = ([row for row in answered if row.label == label] for label in OTHER)
    flipped = [replace(row, label=OTHER[row.label]) for row in (*positive[:2], negative[0])]
    return [*flipped, *positive[2:6], *negative[1:4]]


def test_each_label_has_its_scores_as_worked_by_hand(model, rows):
    score = model.evaluate(rows, "cameras")
    assert score.confusion == {"negative": {"negative": 3, "positive": 2}, "positive": {"negative": 1, "positive": 4}}
    assert vars(score.labels["positive"]) == pytest.approx({"rows": 5, "precision": 4 / 6, "recall": 0.8, "f1": 8 / 11})
    assert (score.accuracy, score.macro_f1) == pytest.approx((0.7, (8 / 11 + 6 / 9) / 2))
    assert score.accuracy_interval.low < 0.7 < score.accuracy_interval.high
    assert score.macro_f1_interval.low < score.macro_f1 < score.macro_f1_interval.high
    assert sorted(each.line for each in score.wrong) == [1, 2, 3]


def test_intervals_resample_texts_and_not_rows():
    texts, right = [str(number) for number in range(100)], [number < 80 for number in range(100)]
    assert (alone := share_interval(texts, right)) == pytest.approx((0.8 - 0.078, 0.8 + 0.078), abs=0.015)
    assert share_interval(texts * 9, right * 9) == pytest.approx(alone)
    gold, answers = ["a", "b"] * 50, ["a", "b"] * 40 + ["b", "a"] * 10
    assert macro_f1_interval(texts * 9, gold * 9, answers * 9) == pytest.approx(macro_f1_interval(texts, gold, answers))


def test_a_few_right_rows_are_not_certainty():
    assert share_interval(list("abcde") * 4, [True] * 20) == Interval.of_share(1, 5)
    for right, count in (5, 5), (0, 3), (7, 10):
        wilson = binomtest(right, count).proportion_ci(method="wilson")
        assert Interval.of_share(right / count, count) == pytest.approx(wilson, abs=1e-4)
    assert change_interval(["a", "a"], [1, 0]) == (-1, 1)


def test_the_wrong_rows_can_be_corrected_and_learned(command, model_copy, rows, tmp_path):
    file, sheet = save_rows(tmp_path / "test.csv", [*rows, replace(rows[0], label="conflict")]), tmp_path / "wrong.csv"
    said = command("eval", model_copy, file, "--domain", "cameras", "--wrong", sheet)
    assert "1 that cannot be scored" in said.out and "labelled conflict" in said.err
    assert ["positive", "5", "66.7%", "80.0%", "72.7%"] in map(str.split, said.out.splitlines())
    written = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert {(row["line"], row["suggested"]) for row in written} == {
        ("2", "positive"),
        ("3", "positive"),
        ("4", "negative"),
    }
    assert set(read(sheet)) == set(rows[:3])

    sheet.write_text(sheet.read_text("utf-8").replace(",negative,positive,", ",positive,positive,", 1), "utf-8")
    corrected = sheet.read_bytes()
    assert "has been edited" in command("eval", model_copy, file, "--wrong", sheet, status=2).err
    assert sheet.read_bytes() == corrected
    learned = command("learn", model_copy, sheet, "--domain", "cameras", "--update", "--epochs", 1, "--json")
    assert json.loads(learned.out)["rows"] == 3


def test_a_wrong_opinion_is_written_with_the_others_of_its_text(model, tmp_path):
    table = read(triplets(12))
    score = evaluate_file(model, table, "cameras", wrong=tmp_path / "wrong.csv")
    texts = {each.example.text for each in score.wrong}
    expected = {row for row in table if row.text in texts}
    assert set(read(tmp_path / "wrong.csv")) == expected and len(expected) > len(score.wrong) > 0


def test_a_domain_column_says_who_answers(model):
    names = ["hotels", "hotels", "cameras", "shop.example"]
    rows = [asdict(row) | {"domain": name} for row, name in zip(toy_rows(count=4), names, strict=True)]
    with pytest.warns(BertclWarning, match="no domain 'shop.example'"):
        assert model.evaluate(rows).domains == {"hotels": 2, "cameras": 2}
    assert model.evaluate(rows, "cameras").domains == {"cameras": 4}
