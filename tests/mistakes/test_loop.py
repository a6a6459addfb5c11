"""Slips in labelling, gating and bundling, and in the functions that run whole files."""

import errno
import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from suggester import REVIEWS, Suggester, label_truly
from tiny import save_rows, toy_rows

from bertcl import BertclError, BertclWarning, DataError, Example, Model
from bertcl.data import stream_texts
from bertcl.pipelines import analyze_file, predict_file
from bertcl.pipelines.labelling import Labelling, Mark, label_file


@pytest.fixture
def rows(tmp_path):
    return save_rows(tmp_path / "rows.csv", [*toy_rows(count=8), Example("the lens is great", "lens", "negative")])


@pytest.mark.parametrize(
    "way",
    [
        "eval --wrong a.csv",
        "analyze --findings a.html",
        "analyze --findings a.xlsx",
        "analyze --summary a.json",
        "analyze --label-studio a.json",
        "analyze --out a.parquet",
        "predict --out a.csv",
        "predict --label-studio a.json",
        "report --out a.csv",
    ],
)
def test_a_command_replaces_its_own_output_but_no_edited_one_and_nobody_elses(command, model_dir, rows, way):
    name, option, out = way.split()
    arguments = (name, model_dir, *[rows] * (name != "report"), option, out := rows.with_name(out))
    for _ in range(2):
        command(*arguments)
    for content in (out.read_bytes() + b" ", b"sentence,term,polarity\nthe bed,bed,positive\n"):
        out.write_bytes(content)
        assert "delete it first" in command(*arguments, status=2).err
        assert out.read_bytes() == content
        out.unlink()


def test_a_review_too_long_for_a_cell_costs_no_output(command, model_dir, tmp_path):
    (file := tmp_path / "long.csv").write_text(f"id,text\n1,the lens is great\n2,the zoom{' ' * 34_000}is poor\n")
    outputs = tmp_path / "x.xlsx", tmp_path / "x.html"
    command("analyze", model_dir, file, "--out", outputs[0], "--findings", outputs[1])
    assert {row.columns["id"] for row in stream_texts(outputs[0])} == {"1", "2"} and outputs[1].exists()


def test_an_untouched_sheet_of_wrong_rows_is_replaced(command, model_dir, rows, tmp_path):
    for _ in range(2):
        command("eval", model_dir, rows, "--domain", "cameras", "--wrong", tmp_path / "wrong.csv")
        assert "the lens is great" in (tmp_path / "wrong.csv").read_text()


@pytest.mark.parametrize("out", ["model/bundled-encoder", "--revision"])
def test_a_bundle_goes_to_no_place_that_was_not_meant(command, model_copy, monkeypatch, out):
    monkeypatch.chdir(model_copy.parent)
    command("bundle", "model", "--out", out, status=2)
    assert not Path(out).exists()


def test_whole_files_take_what_the_model_takes(model_dir, rows, tmp_path):
    assert analyze_file(str(model_dir), rows, "cameras", findings=str(tmp_path / "page.html")).reviews
    assert (tmp_path / "page.html").is_file()
    with pytest.raises(BertclError, match="has no category 'price'"):
        analyze_file(model_dir, rows, "cameras", aspects=pd.Series(["price", "delivery"]))
    with pytest.raises(BertclError, match="progress=print"):
        predict_file(model_dir, rows, progress=True)


def test_labelling_checks_its_domain_and_folder_before_the_first_review(model_copy, rows):
    with pytest.raises(BertclError, match="is an option"):
        label_file(model_copy, rows, "--update")
    with pytest.raises(BertclError, match="cannot become private"):
        label_file(model_copy, rows, "hotels", private=True)
    with pytest.raises(DataError, match="model's own"):
        label_file(model_copy, rows, "inns", out=model_copy / "parts")
    assert not list(rows.parent.glob("*-labels"))
    with pytest.warns(BertclWarning, match="beside 'hotels'"):
        label_file(model_copy, rows, "Hotels").close()


def test_labelling_can_make_a_private_domain(model_copy, tmp_path):
    with Labelling(Model.open(model_copy), REVIEWS, "client", tmp_path / "labels", private=True) as labelling:
        for text in REVIEWS[:8]:
            start = text.index(" is ") + 4
            label = "positive" if text.split()[3] in ("great", "lovely", "superb") else "negative"
            labelling.decide(text, [Mark(start, text.rindex(" "), label, 4, start - 4)])
        labelling.learn(epochs=1, extract_epochs=1, guard=None).result()
    assert Model.open(model_copy).domain("client").private


def test_the_test_reviews_are_not_learned(command, model_copy, tmp_path):
    with Labelling(Suggester(), REVIEWS, "hotels", tmp_path) as labelling:
        label_truly(labelling, 10)
    assert json.loads((tmp_path / "test.jsonl").read_text().splitlines()[0])["label"]
    said = command("learn", model_copy, tmp_path / "test.jsonl", "--domain", "hotels", "--update", status=2)
    assert "kept for testing" in said.err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no flock")
def test_labelling_goes_on_without_flock(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    Labelling(Suggester(), REVIEWS, "inns", tmp_path).close()
    monkeypatch.setattr("fcntl.flock", refuse)
    with Labelling(Suggester(), REVIEWS, "inns", tmp_path), pytest.raises(DataError, match="labelled already"):
        Labelling(Suggester(), REVIEWS, "inns", tmp_path)
