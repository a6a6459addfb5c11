"""The ready model's graph, its cache, and what works without torch."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch

from bertcl import BertclError, Model, ModelError, ready, samples
from bertcl.data import stream_texts
from bertcl.method.pointers import pointers, span_scores
from bertcl.runtime import weights
from bertcl.runtime.opinions import OUTPUTS, pointed, span_chances
from bertcl.store import Folder

TEXTS = [row.text for row in stream_texts(samples.REVIEWS)][:24]
LIGHT = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
sys.modules.update(dict.fromkeys(["torch", "transformers", "onnx", "huggingface_hub"]))
import bertcl.serve
from bertcl.cli import app
reviews, labelled, out = sys.argv[1:]
app(["analyze", reviews, "--aspects", "room,price", "--findings", f"{out}/page.html"], standalone_mode=False)
app(["predict", labelled, "--out", f"{out}/answers.csv", "--int8", "--device", "cpu"], standalone_mode=False)
app(["eval", labelled], standalone_mode=False)
app(["demo", "--out", out], standalone_mode=False)
"""


@pytest.fixture(scope="module")
def model():
    return Model.ready()


@pytest.fixture(scope="module")
def expected(model):
    return model.analyze(TEXTS)


@pytest.fixture(scope="module")
def exact():
    exact = Model.ready(device="cpu")
    exact.full_precision = True
    return exact


@pytest.mark.usefixtures("shared_encoder")
def test_it_is_near_the_same_weights_in_float32(model, exact, expected):
    found, wanted = (
        {(each.text, its.start, its.end): its.scores["negative"] for each in side for its in each.opinions}
        for side in (expected, exact.analyze(TEXTS))
    )
    both = found.keys() & wanted
    assert len(both) > 0.9 * max(len(found), len(wanted))
    assert 0 < np.mean([abs(found[key] - wanted[key]) for key in both]) < 0.02
    assert (model.embed(TEXTS) * exact.embed(TEXTS)).sum(1).min() > 0.98


def test_an_answer_depends_neither_on_its_neighbours_nor_on_threads(model, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert model.analyze(["", *TEXTS[::-1], "word " * 600])[1:-1] == expected[::-1]
    assert [model.analyze(text)[0] for text in TEXTS[:4]] == expected[:4]
    pairs, topics = [(text, "room") for text in TEXTS[:6]], ["room", "food"]
    assert model.predict(pairs) == [model.predict([pair])[0] for pair in pairs]
    assert model.analyze(TEXTS[:6], aspects=topics) == [model.analyze(text, aspects=topics)[0] for text in TEXTS[:6]]
    assert model.analyze([]) == [] and model.embed([]).shape == (0, model.embed(["bed"]).shape[1])


def test_its_tokenizer_cuts_as_the_whole_vocabulary_does(model, exact):
    texts = [
        *TEXTS,
        "",
        "ﬁne\0 </s> ▁x 😀 𓀀𓀁",
        "房间很脏，服务员也不管。",
        "ห้องสกปรกมาก",
        "Schei&szlig;wetter soooo naß",
    ]
    assert model._engine().tokenizer.split(texts) == exact._engine().tokenizer.split(texts)


def test_decoding_scores_spans_as_learning_does():
    logits, spans = (
        torch.randn(30, len(OUTPUTS), generator=torch.Generator().manual_seed(0)),
        [range(1, 2), range(9, 14)],
    )
    assert span_chances(logits.numpy()) == pytest.approx(span_scores(logits, [30])[0].sigmoid().numpy(), abs=1e-5)
    learned = pointers(logits, [30], [(0, span) for span in spans]).exp()[:, :-1]
    assert pointed(logits.numpy(), spans) == pytest.approx(learned.numpy(), abs=1e-5)


def test_the_shipped_graph_is_of_the_shipped_model_and_holds_no_weight_or_path():
    assert weights.fits(Folder(ready.FOLDER).load())
    graph = onnx.load(ready.GRAPH, load_external_data=False).graph
    assert max(len(each.raw_data) for each in graph.initializer) < 100
    assert not [file for file in (ready.GRAPH, ready.BLUEPRINT) if b".py" in file.read_bytes()]


def test_first_runs_at_once_leave_one_sound_cache_and_a_damaged_one_is_made_again(expected, tmp_path, monkeypatch):
    monkeypatch.setenv("BERTCL_CACHE", str(tmp_path))
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda text: Model.ready().analyze(text)[0], TEXTS[:2])) == expected[:2]
    (folder,) = tmp_path.iterdir()
    assert len(list(folder.iterdir())) == 4
    (folder / "layers.safetensors").write_bytes(b"cut short")
    assert Model.ready().analyze(TEXTS[0]) == expected[:1]
    monkeypatch.delattr(weights, "fill")
    assert Model.ready().analyze(TEXTS[0]) == expected[:1]


def test_it_answers_where_no_cache_can_be_written(expected, tmp_path, monkeypatch):
    (home := tmp_path / "home").write_text("No folder can be made in a file, even by root.")
    monkeypatch.setenv("BERTCL_CACHE", str(home / "cache"))
    assert Model.ready().analyze(TEXTS[0]) == expected[:1]


def test_another_encoder_is_refused(expected, encoder_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("BERTCL_CACHE", str(tmp_path / "cache"))
    with pytest.raises(ModelError, match="other weights"):
        Model.ready(encoder=encoder_dir).analyze("Fine.")
    with pytest.raises(ModelError, match=r"no such folder(.|\n)*BERTCL_ENCODER"):
        Model.ready(encoder=tmp_path / "missing").analyze("Fine.")


def test_it_needs_neither_torch_nor_the_network(model, tmp_path):
    model.embed([])
    lines = samples.DOMAINS["hotels"].read_text("utf-8").splitlines(keepends=True)
    (labelled := tmp_path / "rows.csv").write_text("".join(lines[:12]), "utf-8")
    command = [sys.executable, "-c", LIGHT, samples.REVIEWS, labelled, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert 'pip install ".[train]"' in done.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"rows.csv", "page.html", "answers.csv", "findings.html"}


def test_what_needs_torch_gives_the_pip_command(model_dir, tmp_path, monkeypatch):
    own = Model.open(model_dir)
    monkeypatch.setitem(sys.modules, "torch", None)
    for work in (
        lambda: Model.create(tmp_path / "new"),
        lambda: own.learn("more", []),
        lambda: own.predict([("the lens is great", "lens")]),
        lambda: Model.ready(device="cuda"),
    ):
        with pytest.raises(BertclError, match=r'needs torch.*pip install "\.\[train\]"'):
            work()
    assert own.names and not list(tmp_path.iterdir())
