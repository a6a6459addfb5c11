"""After a purge no file holds the domain, and a kill at any step leaves a whole model."""

import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from store.test_folder import fail_at
from tiny import save_rows, scores, toy_rows

from bertcl import BertclError, Model
from bertcl.store import Folder

SECRET = "zqclient"
GOLDEN = Path(__file__).parents[1] / "golden" / "format-1"


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, name):
    return [path for path, content in files(folder).items() if name.encode() in content or name in str(path)]


def every_answer(folder, but, **options):
    """Of each kept revision, for each other domain."""
    models = [Model.open(folder, revision=each.number, **options) for each in Model.open(folder).history()]
    return {(model.revision, name): scores(model, name) for model in models for name in model.domains if name != but}


def test_a_private_domain_is_learned_and_then_another_and_the_first_is_purged(command, model_copy, tmp_path):
    brief, parts = ["--epochs", 2, "--set", "extract_epochs=1"], model_copy / "parts"
    earlier, phones = set(parts.iterdir()), save_rows(tmp_path / "phones.csv", toy_rows("phones", 48))
    command("learn", model_copy, phones, "--domain", SECRET, "--private", *brief)
    command("pin", model_copy, SECRET)
    command("unpin", model_copy, SECRET)
    its_parts = set(parts.iterdir()) - earlier
    command("learn", model_copy, save_rows(phones, toy_rows("phones", 48, seed=1)), "--domain", "phones", *brief)
    assert "private" in command("info", model_copy).out
    reader = Model.open(model_copy)
    before, chosen = every_answer(model_copy, SECRET), scores(reader, None, toy_rows("phones"))
    assert its_parts and Path("README.md") in holding(model_copy, SECRET)

    assert "nothing of it remains" in command("remove", model_copy, SECRET, "--purge").out
    assert not holding(model_copy, SECRET) and not any(path.exists() for path in its_parts)
    assert before.items() <= every_answer(model_copy, None).items()
    assert reader.refresh() and scores(reader, None, toy_rows("phones")) == chosen
    assert [each.change for each in reader.history()][3:5] == ["learn (purged)", "pin (purged)"]
    reader.rollback(3)
    assert list(reader.domains) == ["cameras", "hotels"]


def test_for_a_shared_domain_it_says_what_remains(command, model_copy):
    before = scores(Model.open(model_copy), "hotels")
    (model_copy / "README.md").write_text("Our model of cameras.")
    said = command("remove", model_copy, "cameras", "--purge").out
    assert "not private" in said and "these read them: hotels" in said and "README.md still has its name" in said
    assert holding(model_copy, "cameras") == [Path("README.md")]
    assert scores(Model.open(model_copy), "hotels") == before


def test_a_typo_or_a_pin_changes_nothing(model_copy):
    model = Model.open(model_copy)
    model.pin("hotels")
    before = files(model_copy)
    for name, message in ("hotel", "No kept revision has a domain 'hotel'"), ("hotels", "pinned"):
        with pytest.raises(BertclError, match=message):
            model.remove(name, purge=True)
    assert files(model_copy) == before


def test_a_revision_that_was_rolled_back_or_is_damaged_does_not_keep_it(model_copy):
    model = Model.open(model_copy)
    model.pin("hotels")
    model.rollback(1)
    with (model_copy / "revisions" / "3.json").open("a") as file:
        file.write(" ")
    purged = model.remove("hotels", purge=True)
    assert (purged.revisions, purged.dropped, model.revision) == ((2,), (3,), 1)
    assert not holding(model_copy, "hotels")


def test_revisions_of_format_1_are_rewritten_with_their_answers(tmp_path):
    folder = shutil.copytree(GOLDEN / "model", tmp_path / "model")
    before = every_answer(folder, "phones", encoder=GOLDEN / "encoder")
    assert Model.open(folder).remove("phones", purge=True).revisions == (4, 5, 6)
    assert not holding(folder, "phones")
    assert every_answer(folder, None, encoder=GOLDEN / "encoder") == before


class Killed(BaseException):
    pass


def test_a_kill_at_every_step_leaves_a_whole_model_and_a_second_purge_finishes(tmp_path):
    """A killed process tidies nothing, so no file is deleted after the fatal step. Deleting is a step too."""
    whole, pointers = Folder(GOLDEN / "model").load(4), set()
    for step in itertools.count(1):
        folder = shutil.copytree(GOLDEN / "model", tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            tried = fail_at(patch, step, Killed())

            def unlink(path, tried=tried, step=step, real=os.unlink):
                tried.extend(["delete"] * os.path.lexists(path))
                if len(tried) >= step and not str(path).endswith(".lock"):
                    raise Killed
                real(path)

            patch.setattr(os, "unlink", unlink)
            Model.open(folder).remove("phones", purge=True)
        kept = [Folder(folder).load(number) for number in range(7)]
        assert ["phones" in each.domains for each in kept[4:6]] in ([True, True], [False, False])
        assert kept[4].domains["hotels"] == whole.domains["hotels"]
        pointers.add("phones" in kept[4].domains)
        if holding(folder, "phones"):
            Model.open(folder).remove("phones", purge=True)
        assert not holding(folder, "phones")
        assert {path.stem for path in (folder / "parts").iterdir()} == {
            digest for n in range(7) for digest in Folder(folder)._header(Folder(folder).pointer(), n).parts.values()
        }
        if len(tried) < step:
            break
    assert pointers == {True, False} and "delete" in tried
