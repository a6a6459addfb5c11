"""An argument in a form that people try works, or the message says what to give."""

import warnings
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from tiny import save_rows, tiny_model, toy_rows

from bertcl import BertclError, BertclWarning, Model, ModelError
from bertcl.core import arguments
from bertcl.data.reading import as_reviews

PAIR = [("the lens is great", "lens")]


@pytest.fixture(scope="module")
def model(model_dir):
    return Model.open(model_dir)


def test_analyze_reads_a_path_and_warns_of_a_files_name(tmp_path, model):
    rows = toy_rows(count=3)
    path = save_rows(tmp_path / "reviews.csv", rows)
    assert model.analyze(path) == model.analyze([row.text for row in rows])
    with pytest.warns(BertclWarning, match=r"names a file.*Path\("):
        assert model.analyze(str(path))[0].text == str(path)
    with warnings.catch_warnings(action="error"):
        assert len(as_reviews("the lens is great " * 500 + "\0")) == 1


def test_forms_that_mean_one_thing_are_taken(model_dir, model):
    expected = model.predict(PAIR)
    assert Model.open(model_dir, device=torch.device("cpu")).predict(PAIR)[0].label == expected[0].label
    assert model.predict(PAIR, min_confidence=None, progress=False) == expected
    assert model.analyze("the lens is great", min_confidence=None) == model.analyze("the lens is great")
    assert arguments.aspects(pd.Series(["price", "delivery"], index=[4, 9])) == ["price", "delivery"]
    assert arguments.aspects("price, delivery") == ["price", "delivery"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m: m.predict(PAIR, progress=True), "Give a function"),
        (lambda m: m.analyze("a", progress=True), "Give a function"),
        (lambda m: m.learn("new", toy_rows(), progress=True), "Give a function"),
        (lambda m: m.predict(PAIR, min_confidence="0.8"), "from 0 to 1"),
        (lambda m: m.analyze("a", aspects=pd.Series(["price", "delivery"])), "no category 'price'"),
        (lambda m: m.analyze("a", aspects=[None]), "An aspect cannot be None"),
        (lambda m: m.analyze(None), "not text"),
        (lambda m: m.analyze([pd.NA]), "not text"),
        (lambda m: m.predict([(pd.NA, "lens")]), "empty text"),
    ],
)
def test_other_forms_are_named(model, mistake, message):
    with pytest.raises(BertclError, match=message):
        mistake(model)


def test_a_tilde_is_the_home_folder(tmp_path, encoder_dir, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    tiny_model("~/reviews", encoder_dir)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert Model.open("~/reviews").revision == 0
    (tmp_path / "home").rename(tmp_path / "~")  # where the first release put it
    assert Model.open("~/reviews").revision == 0


def test_a_mistyped_encoder_is_said_not_to_exist(tmp_path, monkeypatch):
    def refuse(*_, **__):
        error = OSError("401 Client Error.")
        error.response = SimpleNamespace(status_code=401)
        raise error

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(ModelError, match="the hub has no model of that name"):
        Model.create(tmp_path / "model", encoder="no-such/encoder")
