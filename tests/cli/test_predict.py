import csv
import json
from pathlib import Path

import pytest
from tiny import toy_rows
from typer.testing import CliRunner

from bertcl import BertclError, Model, read
from bertcl.cli import app
from bertcl.data import stream

REVIEWS = """id,Sentence,Aspect,label
007, the lens is great ,lens,positive
008,,lens,negative
009,=the zoom is awful,zoom,conflict
010,the flash is poor,,
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "reviews.csv").write_text(REVIEWS, encoding="utf-8")
    return tmp_path / "reviews.csv"


def run(*arguments, **options):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == 0
    return result


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def as_input(examples):
    return "".join(json.dumps({"text": e.text, "aspect": e.aspect, "label": e.label}) + "\n" for e in examples)


def test_one_text_gets_the_librarys_answer(model_dir):
    (expected,) = Model.open(model_dir).predict([("the lens is great", "lens")], domain="cameras")
    arguments = ("predict", model_dir, "--text", "the lens is great", "--aspect", "lens", "--domain", "cameras")
    (row,) = json_lines(run(*arguments, "--json"))
    assert (row["domain"], row["label"], row["scores"]) == ("cameras", expected.label, expected.scores)
    assert run(*arguments).stdout.startswith(expected.label)
    assert json_lines(run(*arguments, "--json", "--min-confidence", 1))[0]["label"] == "unsure"


def test_one_row_out_for_each_row_in_with_its_other_cells(model_dir, file):
    result = run("predict", model_dir, file, "--json")
    rows = json_lines(result)
    assert [(row["id"], row["input_label"], row.get("error")) for row in rows] == [
        ("007", "positive", None),
        ("008", "negative", "empty text"),
        ("009", "conflict", None),
        ("010", "", "empty aspect"),
    ]
    assert [row["label"] is None for row in rows] == [False, True, False, True]
    assert (rows[0]["text"], rows[3]["text"]) == (" the lens is great ", "the flash is poor")
    assert "2 of 4 rows have no answer" in result.stderr


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_each_output_format(model_dir, file, suffix):
    out = file.with_name(f"out{suffix}")
    assert run("predict", model_dir, file, "--domain", "cameras", "--out", out).stdout == ""
    assert [(row.text, row.columns["id"]) for row in stream(out)] == [
        (row.text, row.columns["id"]) for row in stream(file)
    ]


def test_a_table_has_a_column_for_each_score(model_dir, file):
    run("predict", model_dir, file, "--domain", "cameras", "--out", file.with_name("out.csv"))
    first, *_ = csv.DictReader(file.with_name("out.csv").read_text(encoding="utf-8-sig").splitlines())
    scores = float(first["score_negative"]), float(first["score_positive"])
    assert (sum(scores), max(scores)) == pytest.approx((1, float(first["confidence"])))
    assert "score_neutral" not in first


def test_rows_keep_their_order_across_batches(model_dir, monkeypatch):
    monkeypatch.setattr("bertcl.pipelines.runner._ROWS_AT_ONCE", 4)
    examples = toy_rows(count=10)
    content = as_input(examples[:3]) + "not json\n" * 6 + as_input(examples[3:])
    rows = json_lines(run("predict", model_dir, "-", "--domain", "cameras", "--json", input=content))
    expected = Model.open(model_dir).predict(examples, domain="cameras")
    assert len(rows) == 16
    assert [row["scores"] for row in rows[:3] + rows[9:]] == [pytest.approx(p.scores, abs=1e-5) for p in expected]


def test_review_sheet_holds_the_least_certain_rows_and_reads_back_once_labelled(model_dir, tmp_path):
    sheet = tmp_path / "review.csv"
    arguments = ("predict", model_dir, "-", "--domain", "hotels", "--json", "--review", sheet, "--review-rows", 3)
    rows = json_lines(run(*arguments, input=as_input(toy_rows(count=20) * 2)))
    confidences = {(row["text"], row["aspect"]): max(row["scores"].values()) for row in rows}
    chosen = list(stream(sheet))
    assert [float(row.columns["confidence"]) for row in chosen] == pytest.approx(sorted(confidences.values())[:3])
    assert [row.example.label for row in chosen] == [None] * 3

    sheet.write_text(sheet.read_text(encoding="utf-8").replace(",,", ",neutral,", 1), encoding="utf-8")
    assert [(e.text, e.label) for e in read(sheet).labelled()] == [(chosen[0].text, "neutral")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a FILE"),
        (["--text", "a"], "both --text and --aspect"),
        (["--text", " ", "--aspect", "a"], "empty text"),
        (["reviews.csv", "--text", "Sentence"], "--text-column"),
        (["reviews.csv", "--out", "reviews.csv"], "also the input"),
        (["reviews.csv", "--out", "a.csv", "--review", "a.csv"], "same file"),
        (["reviews.csv", "--out", "missing/a.csv"], "does not exist"),
        (["missing.csv", "--out", "a.csv"], "Cannot read"),
    ],
)
def test_mistakes_are_reported_before_the_model_is_opened(file, monkeypatch, arguments, message):
    monkeypatch.chdir(file.parent)
    with pytest.raises(BertclError, match=message):
        run("predict", "no-such-model", *arguments)
    assert list(file.parent.iterdir()) == [file]


def test_an_unknown_domain_names_the_known_ones(model_dir, file):
    with pytest.raises(BertclError, match="cameras"):
        run("predict", model_dir, file, "--domain", "boats")


def test_eval_scores_the_usable_rows_and_counts_the_rest(model_dir):
    examples = toy_rows(count=30, seed=1)
    content = as_input(examples) + '{"text": "odd lens", "aspect": "lens", "label": "conflict"}'
    expected = Model.open(model_dir).evaluate(examples, domain="cameras")
    result = run("eval", model_dir, "-", "--domain", "cameras", "--json", input=content)
    (score,) = json_lines(result)
    assert (score["rows"], score["accuracy"], score["macro_f1"]) == (30, expected.accuracy, expected.macro_f1)
    assert "1 × labelled conflict" in result.stderr
    assert f"{expected.accuracy:.1%}" in run("eval", model_dir, "-", "--domain", "cameras", input=content).stdout


def test_eval_stops_when_too_many_rows_are_broken(model_dir, file):
    with pytest.raises(BertclError, match="more than 5%"):
        run("eval", model_dir, file)


def test_answers_as_label_studios_pre_annotations(model_dir, file, tmp_path):
    result = run("predict", model_dir, file, "--domain", "cameras", "--label-studio", tmp_path / "tasks.json", "--json")
    tasks = json.loads((tmp_path / "tasks.json").read_text(encoding="utf-8"))
    spans = [span["value"] for task in tasks for span in task["predictions"][0]["result"]]
    answered = [row for row in json_lines(result) if row["label"]]
    assert [(span["text"], span["labels"]) for span in spans] == [(row["aspect"], [row["label"]]) for row in answered]
    assert (spans[0]["start"], tasks[0]["data"]["text"]) == (5, " the lens is great ")


def test_an_aspect_inside_another_word_is_flagged_and_not_marked(model_dir, tmp_path):
    file = Path(__file__).parents[1] / "data" / "cases" / "aspect-inside-a-word.csv"
    rows = json_lines(run("predict", model_dir, file, "--domain", "hotels", "--json"))
    assert [row["flags"] for row in rows] == [["aspect not in text"]] * 4
    run("predict", model_dir, file, "--domain", "hotels", "--label-studio", out := tmp_path / "tasks.json")
    assert [task["predictions"][0]["result"] for task in json.loads(out.read_bytes())] == [[]] * 4
