"""A model of each released format, and its answers. Later code must fit these files, and never remake them."""

import json
import shutil
from pathlib import Path

import pytest
from tiny import toy_rows

from bertcl import Model

pytestmark = pytest.mark.parametrize("saved", [Path(__file__).with_name("format-1")], ids=lambda path: path.name)


def answers(saved, kind):
    return json.loads((saved / "answers.json").read_text(encoding="utf-8"))[kind]


def test_it_predicts_as_it_did(saved):
    models = {number: Model.open(saved / "model", revision=number, encoder=saved / "encoder") for number in (None, 4)}
    for then in answers(saved, "predict"):
        (now,) = models[then["revision"]].predict([(then["text"], then["aspect"])], then["asked"])
        assert (now.domain, now.scores) == (then["domain"], pytest.approx(then["scores"], abs=1e-4))


def test_it_analyses_as_it_did(saved):
    model = Model.open(saved / "model", encoder=saved / "encoder")
    for then in answers(saved, "analyze"):
        (now,) = model.analyze(then["text"], "hotels", aspects=then["aspects"])
        assert then["found"]
        for aspect, old in zip(now.aspects, then["found"], strict=True):
            assert vars(aspect) == old | {"scores": pytest.approx(old["scores"], abs=1e-4)}


def test_it_goes_on_living(saved, tmp_path):
    model = Model.open(shutil.copytree(saved / "model", tmp_path / "model"), encoder=saved / "encoder")
    assert {name: info.pinned for name, info in model.domains.items()} == {"cameras": True, "hotels": False}
    model.rollback()
    model.learn("more", toy_rows(seed=2), epochs=1, extract_epochs=1)
    assert list(Model.open(tmp_path / "model").domains) == ["cameras", "hotels", "phones", "more"]
