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

FORMATS = {number: Path(__file__).with_name(f"format-{number}") for number in (1, 2)}
ENCODER = FORMATS[1] / "encoder"

pytestmark = pytest.mark.parametrize("saved", FORMATS.values(), ids=lambda path: path.name)


def answers(saved, kind):
    return json.loads((saved / "answers.json").read_text(encoding="utf-8"))[kind]


def test_it_predicts_as_it_did(saved):
    models = {number: Model.open(saved / "model", revision=number, encoder=ENCODER) for number in (None, 4)}
    for then in answers(saved, "predict"):
        (now,) = models[then["revision"]].predict([(then["text"], then["aspect"])], then["asked"])
        assert (now.domain, now.scores) == (then["domain"], pytest.approx(then["scores"], abs=1e-5))


def test_it_analyses_as_it_did(saved):
    model = Model.open(saved / "model", encoder=ENCODER)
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
    everything(Model.open(folder, encoder=ENCODER))
    assert files(folder) == before


def test_a_failure_at_every_step_of_the_upgrade_leaves_the_old_model_or_the_new_one(saved, tmp_path):
    first, formats = Model.open(saved / "model", encoder=ENCODER), []
    expected = everything(first)
    for step in itertools.count(1):
        folder = shutil.copytree(saved / "model", tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch, suppress(ModelError):
            tried = fail_at(patch, step, OSError(errno.EIO, "Input/output error"))
            Model.open(folder).pin("hotels")
        model = Model.open(folder, encoder=ENCODER)
        formats.append(Folder(folder).pointer().format)
        assert everything(model) == expected
        assert model.domain("hotels").pinned == (formats[-1] == FORMAT)
        if len(tried) < step:
            break
    assert formats == sorted(formats) and (formats[0], formats[-1]) == (int(saved.name[-1]), FORMAT)


def test_no_later_domain_moves_what_it_was_taught(saved, tmp_path):
    model = Model.open(shutil.copytree(saved / "model", tmp_path / "model"), encoder=ENCODER)
    revision, before = model.revision, everything(model)
    model.unpin("cameras")
    assert model.learn("more", toy_rows("hotels", labels=tuple(OPINIONS), seed=2), extract=False).like
    assert everything(Model.open(tmp_path / "model", encoder=ENCODER)) == before
    model.rollback(revision)
    assert everything(model) == before


def test_it_goes_on_living(saved, tmp_path):
    model = Model.open(shutil.copytree(saved / "model", tmp_path / "model"), encoder=ENCODER)
    assert [name for name, info in model.domains.items() if info.pinned] == ["cameras"]
    model.rollback()
    model.learn("more", toy_rows(seed=2), epochs=1, extract_epochs=1)
    assert list(Model.open(tmp_path / "model").domains) == ["cameras", "hotels", "phones", "more"]
