"""A model of each released format, and its answers. Later code must fit these files, and never remake them."""

import errno
import itertools
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from store.test_folder import fail_at
from tiny import OPINIONS, toy_rows

from bertcl import Model, ModelError
from bertcl.store import Folder
from bertcl.store.schema import FORMAT

pytestmark = pytest.mark.parametrize("saved", [Path(__file__).with_name("format-1")], ids=lambda path: path.name)


def answers(saved, kind):
    return json.loads((saved / "answers.json").read_text(encoding="utf-8"))[kind]


def test_it_predicts_as_it_did(saved):
    models = {number: Model.open(saved / "model", revision=number, encoder=saved / "encoder") for number in (None, 4)}
    for then in answers(saved, "predict"):
        (now,) = models[then["revision"]].predict([(then["text"], then["aspect"])], then["asked"])
        assert (now.domain, now.scores) == (then["domain"], pytest.approx(then["scores"], abs=1e-5))


def test_it_analyses_as_it_did(saved):
    model = Model.open(saved / "model", encoder=saved / "encoder")
    for then in answers(saved, "analyze"):
        (now,) = model.analyze(then["text"], "hotels", aspects=then["aspects"])
        assert then["found"]
        for aspect, old in zip(now.aspects, then["found"], strict=True):
            assert vars(aspect) == old | {"scores": pytest.approx(old["scores"], abs=1e-5)}


def everything(model):
    """Its answers of every kind."""
    text, categories = "the room is great but the lens is awful", model.domain("hotels").categories
    found = [model.analyze(text, "hotels", aspects=asked)[0].aspects for asked in (None, categories)]
    return found, [model.predict([(text, "lens")], name)[0].scores for name in ("cameras", "hotels")]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_opening_it_writes_nothing(saved, tmp_path):
    before = files(folder := shutil.copytree(saved / "model", tmp_path / "model"))
    everything(Model.open(folder, encoder=saved / "encoder"))
    assert files(folder) == before


def test_a_failure_at_every_step_of_the_upgrade_leaves_the_old_model_or_the_new_one(saved, tmp_path):
    first, formats = Model.open(saved / "model", encoder=saved / "encoder"), []
    expected = everything(first)
    for step in itertools.count(1):
        folder = shutil.copytree(saved / "model", tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch, suppress(ModelError):
            tried = fail_at(patch, step, OSError(errno.EIO, "Input/output error"))
            Model.open(folder).pin("hotels")
        model = Model.open(folder, encoder=saved / "encoder")
        formats.append(Folder(folder).pointer().format)
        assert everything(model) == expected
        assert model.domain("hotels").pinned == (formats[-1] == FORMAT)
        if len(tried) < step:
            break
    assert formats == sorted(formats) and (formats[0], formats[-1]) == (1, FORMAT)


def test_pins_and_rollback_work_across_the_upgrade(saved, tmp_path):
    model = Model.open(shutil.copytree(saved / "model", tmp_path / "model"), encoder=saved / "encoder")
    revision, (found, (pinned, free)) = model.revision, everything(model)
    model.learn("more", toy_rows("hotels", labels=tuple(OPINIONS), seed=2), extract=False)
    now = everything(model)[1]
    assert now[0] == pinned and now[1] != free
    model.rollback()
    assert (model.revision, everything(model)) == (revision, (found, [pinned, free]))


def test_it_goes_on_living(saved, tmp_path):
    model = Model.open(shutil.copytree(saved / "model", tmp_path / "model"), encoder=saved / "encoder")
    assert {name: info.pinned for name, info in model.domains.items()} == {"cameras": True, "hotels": False}
    model.rollback()
    model.learn("more", toy_rows(seed=2), epochs=1, extract_epochs=1)
    assert list(Model.open(tmp_path / "model").domains) == ["cameras", "hotels", "phones", "more"]
