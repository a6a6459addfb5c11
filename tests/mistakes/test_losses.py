"""Nothing is lost."""

import errno
import io
import os
import shutil
import sqlite3
import sys
import warnings
from contextlib import closing, suppress

import pytest
from store.test_folder import fail_at, shifted
from tiny import quick_options, save_rows, toy_rows

from bertcl import Aspect, DataError, Model, ModelError, Review
from bertcl.cli import main
from bertcl.data import stream
from bertcl.output.files import open_output
from bertcl.pipelines.journal import open_journal
from bertcl.store import Folder


@pytest.fixture
def rows(tmp_path):
    return save_rows(tmp_path / "rows.csv", toy_rows(count=6))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["bertcl.json", "revisions/2.json", "revisions/3.json", "parts/../bertcl.json"])
@pytest.mark.parametrize(
    "output", ["predict --out", "predict --review", "predict --label-studio", "analyze --summary", "analyze --findings"]
)
def test_no_output_replaces_a_models_file(command, model_dir, model_copy, rows, output, name):
    before, (verb, flag) = files(model_copy), output.split()
    assert "model's own files" in command(verb, model_dir, rows, flag, model_copy / name, status=2).err
    assert files(model_copy) == before


def test_nor_through_a_link_nor_an_encoders_but_a_models_folder_takes_other_files(tmp_path, model_copy, encoder_dir):
    (tmp_path / "link.json").symlink_to(model_copy / "bertcl.json")
    for path in (tmp_path / "link.json", shutil.copytree(encoder_dir, tmp_path / "encoder") / "config.json"):
        before = path.read_bytes()
        with pytest.raises(DataError, match="never written over"), open_output(path):
            pytest.fail("the work started")
        assert path.read_bytes() == before
    with open_output(model_copy / "answers.json"):
        pass
    assert (model_copy / "answers.json").exists()


def label_one(sheet):
    cells = [{"text": row.text, "aspect": row.aspect} | row.columns for row in stream(sheet)]
    with open_output(saved := sheet.with_stem("saved")) as writer:
        writer.write_all([*cells[:-1], cells[-1] | {"label": "positive"}])
    sheet.write_bytes(saved.read_bytes())
    return sheet.read_bytes()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_a_sheet_with_labels_is_never_replaced(command, tmp_path, model_dir, rows, suffix):
    sheet = tmp_path / f"d{suffix}"
    for _ in range(2):
        assert "is kept" not in command("predict", model_dir, rows, "--review", sheet).err
    typed = label_one(sheet)
    assert f"d-2{suffix}" in command("predict", model_dir, rows, "--review", sheet).err
    assert len(list(stream(tmp_path / f"d-2{suffix}"))) == len(list(stream(sheet)))
    assert "has been edited" in command("predict", model_dir, rows, "--out", sheet, status=2).err
    assert "has been edited" in command("analyze", model_dir, rows, "--findings", sheet, status=2).err
    assert sheet.read_bytes() == typed


def test_answers_are_replaced_as_ever(command, tmp_path, model_dir, rows):
    for text in ("the bed", "the pool"):
        rows.write_text(f"text,aspect,suggested\n{text},the,yes\n")
        command("predict", model_dir, rows, "--out", tmp_path / "answers.csv")
        assert [(row.text, row.columns["suggested"]) for row in stream(tmp_path / "answers.csv")] == [(text, "yes")]


@pytest.mark.parametrize("existed", [True, False])
@pytest.mark.parametrize("meanwhile", [[], ["notes.txt"]])
def test_a_first_learn_that_is_interrupted_removes_only_what_it_made(
    command, tmp_path, rows, encoder_dir, monkeypatch, existed, meanwhile
):
    def interrupted(*_, **__):
        for name in meanwhile:
            (folder / name).write_text("mine")
        raise KeyboardInterrupt

    folder = tmp_path / "models" / "new"
    if existed:
        folder.mkdir(parents=True, mode=0o700)
    monkeypatch.setattr(Model, "learn", interrupted)
    said = command("learn", folder, rows, "--domain", "x", *quick_options(encoder_dir), status=130)
    assert "so this is a new one" in said.err
    assert [path.name for path in folder.glob("*")] == meanwhile
    assert folder.parent.exists() == bool(existed or meanwhile)
    assert not existed or folder.stat().st_mode & 0o077 == 0


def test_a_creation_that_had_saved_some_weights_can_be_repeated(tmp_path, model_dir):
    folder, snapshot = Folder(tmp_path), shifted(Folder(model_dir).load())
    (tmp_path / ".DS_Store").touch()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ModelError):
        fail_at(patch, 5, OSError(errno.ENOSPC, "full"))
        folder.commit(snapshot, "create")
    assert list((tmp_path / "parts").iterdir())
    assert folder.commit(snapshot, "create").stamp.revision == 0


def test_a_rollback_names_all_that_it_undid_and_can_be_undone(command, model_copy):
    command("pin", model_copy, "hotels")
    said = command("rollback", model_copy, "--to", 1).out
    assert "Undid revision 3 (pin hotels).\nUndid revision 2 (learn hotels)." in said and "--to 3" in said
    assert "Restored revision 2" in command("rollback", model_copy, "--to", 3).out
    assert Model.open(model_copy).domain("hotels").pinned


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return io.TextIOWrapper(io.FileIO(writer, "w"))


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error there")
@pytest.mark.parametrize("output", ["predict --out", "predict --review", "analyze --summary", "analyze --findings"])
def test_a_closed_pipe_does_not_cost_the_files(command, tmp_path, model_dir, rows, monkeypatch, output):
    path, expected, (verb, flag) = tmp_path / "out.json", tmp_path / "expected.json", output.split()
    command(verb, model_dir, rows, "--json", flag, expected)
    with closed_pipe() as out, closed_pipe() as err, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        command(verb, model_dir, rows, "--json", flag, path)
    assert path.read_bytes() == expected.read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error there")
def test_a_closed_pipe_does_not_fail_a_gate(command, model_dir, rows, monkeypatch):
    with closed_pipe() as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        assert "Passed" in command("eval", model_dir, rows, "--against", 2, "--max-drop", 1).err


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error there")
def test_with_no_file_to_write_a_closed_pipe_ends_the_work(model_dir, rows, monkeypatch):
    batches, predict = [], Model.predict
    monkeypatch.setattr(Model, "predict", lambda *given, **options: batches.append(1) or predict(*given, **options))
    monkeypatch.setattr("bertcl.pipelines.runner._ROWS_AT_ONCE", 2)
    with suppress(BrokenPipeError), closed_pipe() as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", sys.stderr)  # typer replaces it.
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["bertcl", "predict", str(model_dir), str(rows)])
            main()
        status = ended.value.code
    assert (status, len(batches)) == (1, 1)


def test_a_journal_with_any_byte_changed_gives_right_answers_or_a_message(tmp_path):
    def ask(reviews):
        return [Review(each.text, "d", (Aspect("a", 0, 1, "positive", {"positive": 0.875}),), 1) for each in reviews]

    a, b = Review("a"), Review("b")

    out, path, outcomes = tmp_path / "out.csv", tmp_path / "out.csv.bertcl-journal", set()
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA page_size = 512; VACUUM;")
    with pytest.raises(KeyboardInterrupt), open_journal(out, ask, 0) as journal:
        journal.answer([a]), journal.answer([b])
        raise KeyboardInterrupt
    whole = path.read_bytes()
    for place in [place for place, byte in enumerate(whole) if byte][::3]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ (0x80 if place % 2 else 1)]) + whole[place + 1 :])
        try:
            with open_journal(out, ask, 0) as journal:
                assert journal.answer([a]) + journal.answer([b]) == ask([a, b])
            outcomes.add("right")
        except DataError as error:
            outcomes.add("message" if "start afresh" in str(error) else str(error))
    assert outcomes == {"right", "message"}
