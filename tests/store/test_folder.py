"""A save that fails, at any point and in any way, leaves the old model or the new one."""

import errno
import inspect
import io
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from tiny import scores, tiny_model, toy_rows

from bertcl import Model, ModelError
from bertcl.store import Folder
from bertcl.store.part import Part
from bertcl.store.schema import FORMAT


def shifted(snapshot, keys=("capsule/0", "capsule/2")):
    """The snapshot with some parts rewritten, as learning would leave it."""
    memory = snapshot.memory
    parts = {key: Part({name: array + 1 for name, array in memory.parts[key].arrays.items()}) for key in keys}
    return replace(snapshot, memory=memory.with_parts(parts))


def content(snapshot):
    return {(key, name): t.tolist() for key, part in snapshot.memory.parts.items() for name, t in part.tensors.items()}


def fail_at(patch, step, error):
    """Make the `step`th write, sync or rename fail, and return the list of those that were tried."""
    tried = []

    def failing(name, real):
        def call(*arguments):
            tried.append(name)
            if len(tried) == step:
                raise error
            return real(*arguments)

        return call

    class File(io.FileIO):
        def write(self, data):
            return super().write(data[:9]) + failing("write", super().write)(data[9:])

    real_open = Path.open
    patch.setattr(
        Path, "open", lambda p, mode="r", *a, **k: File(p, "w") if "w" in mode else real_open(p, mode, *a, **k)
    )
    patch.setattr(os, "fsync", failing("sync", os.fsync))
    patch.setattr(os, "replace", failing("rename", os.replace))
    return tried


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_every_step_of_a_save(tmp_path, model_dir, error):
    old = Folder(model_dir).load()
    outcomes = []
    for step in itertools.count(1):
        folder = Folder(shutil.copytree(model_dir, tmp_path / str(step)))
        with pytest.MonkeyPatch.context() as patch:
            tried, raised = fail_at(patch, step, error), None
            try:
                folder.commit(shifted(old), "test")
            except (ModelError, KeyboardInterrupt) as caught:
                raised = caught
        now = folder.load()
        outcomes.append(now.stamp.revision)
        assert content(now) == content(old if now.stamp.revision == 2 else shifted(old))
        if isinstance(error, OSError):
            assert (now.stamp.revision == 2) == ("is as it was: No space left" in str(raised))
        assert not list(folder.path.rglob("*.partial"))
        assert folder.commit(shifted(now), "again").stamp.revision == now.stamp.revision + 1
        if len(tried) < step:
            break
    assert set(tried) == {"write", "sync", "rename"}
    assert outcomes == sorted(outcomes) and outcomes.count(2) >= 12 and 3 in outcomes


WRITER = """
import os, sys, pathlib
from dataclasses import replace
from bertcl.store import Folder
from bertcl.store.part import Part
folder = Folder(pathlib.Path(sys.argv[1]))
for _ in sys.stdin:  # Forking spares each writer its imports.
    if child := os.fork():
        os.waitpid(child, 0)
        print("dead", flush=True)
        continue
    print(os.getpid(), flush=True)
    for _ in range(500):
        with folder.writing():
            folder.commit(shifted(folder.load()), "test")
    os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the writers are forked")
def test_real_kills_at_random_moments(model_copy, until):
    folder, chance = Folder(model_copy), random.Random(0)
    environment, script = os.environ | {"OMP_NUM_THREADS": "1"}, inspect.getsource(shifted) + WRITER
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", script, model_copy], env=environment, **pipes) as parent:
        for _ in range(25):
            parent.stdin.write("go\n")
            writer, start = int(parent.stdout.readline()), folder.pointer().current
            until(lambda start=start: folder.load().stamp.revision > start)  # Reading during the writes must work too.
            time.sleep(chance.uniform(0, 0.05))
            os.kill(writer, 9)
            assert parent.stdout.readline() == "dead\n"
            snapshot = folder.load()
            # The biases began near zero, and each revision added one to both parts.
            for key in ("capsule/0", "capsule/2"):
                assert snapshot.memory.tensors(key)["pose_bias"].mean().round() == snapshot.stamp.revision - 2
    assert snapshot.stamp.revision >= 27
    Model.open(model_copy).pin("hotels")
    assert not list(model_copy.rglob("*.partial"))


def test_a_second_writer_is_told_and_readers_go_on(model_copy):
    with Folder(model_copy).writing():
        other = Model.open(model_copy)
        with pytest.raises(ModelError, match="Another process is changing"):
            other.pin("cameras")
    other.pin("cameras")
    assert other.domain("cameras").pinned


def test_a_stale_handle_builds_on_the_current_revision(model_copy):
    first, second = Model.open(model_copy), Model.open(model_copy)
    first.pin("cameras")
    second.pin("hotels")
    assert first.refresh() and not first.refresh()
    assert [domain.pinned for domain in first.domains.values()] == [True, True]


@pytest.mark.parametrize("harm", ["flip", "truncate", "delete"])
def test_damage_to_any_needed_file_is_caught(model_copy, harm):
    parts = Folder(model_copy).load().memory.parts.values()
    for name in ["bertcl.json", "revisions/2.json", *(f"parts/{part.digest}.safetensors" for part in parts)]:
        path = model_copy / name
        whole = path.read_bytes()
        path.unlink()
        if harm != "delete":
            path.write_bytes(whole[:-20] + (bytes([whole[-20] ^ 1]) + whole[-19:]) * (harm == "flip"))
        with pytest.raises(ModelError, match="is damaged"):
            Folder(model_copy).load(whole=True)
        path.write_bytes(whole)


def test_a_newer_format_is_refused(model_copy):
    pointer = model_copy / "bertcl.json"
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"format": FORMAT + 1}))
    with pytest.raises(ModelError, match=rf"format {FORMAT + 1}.*Upgrade"):
        Model.open(model_copy)


def test_a_moved_read_only_folder_answers_and_is_not_touched(model_dir, model_copy):
    (model_copy / ".lock").unlink(missing_ok=True)
    paths = [model_copy, *model_copy.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    times = [path.stat().st_mtime_ns for path in paths]
    assert scores(Model.open(model_copy), "hotels") == scores(Model.open(model_dir), "hotels")
    assert [path.stat().st_mtime_ns for path in paths] == times
    for path in paths:
        path.chmod(0o755)


def test_unchanged_tensors_are_not_written_again(model_copy):
    before = {path: path.stat().st_mtime_ns for path in (model_copy / "parts").iterdir()}
    Model.open(model_copy).pin("hotels")
    assert {path: path.stat().st_mtime_ns for path in (model_copy / "parts").iterdir()} == before


def test_the_card_follows_the_model_until_the_user_takes_it_over(model_copy):
    card, model = model_copy / "README.md", Model.open(model_copy)
    model.remove("cameras")
    assert "hotels" in card.read_text() and "cameras" not in card.read_text()
    card.write_text("My own words.")
    model.rollback()
    assert card.read_text() == "My own words."


def test_an_interrupted_creation_can_be_repeated(tmp_path, encoder_dir):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ModelError):
        fail_at(patch, 6, OSError(errno.ENOSPC, "full"))
        tiny_model(tmp_path, encoder_dir)
    model = tiny_model(tmp_path, encoder_dir)
    assert model.learn("cameras", toy_rows(), epochs=1, extract=False).revision == 1
    assert all(
        t.dtype != torch.float32 for p in Folder(tmp_path).load().memory.parts.values() for t in p.tensors.values()
    )
