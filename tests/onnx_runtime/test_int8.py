import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from tiny import toy_rows

from bertcl import Model
from bertcl.nn.frozen import FrozenLinear
from bertcl.onnx import int8, quantize
from bertcl.onnx.graph import Graph


def test_without_rounding_the_packed_graph_is_the_network(variant, examples, monkeypatch):
    monkeypatch.setattr(int8, "_sessions", {})
    monkeypatch.setattr(int8, "Int8Products", lambda g, _: lambda x, f: g("Gemm", x, f.weight, f.bias, transB=1))
    engine = variant._engine()
    rows = engine.tokenizer.rows(examples * 4)
    for task in engine.tasks:
        network = engine.runner(task, False)
        torch.testing.assert_close(int8.Int8Network(network).logits(rows), network.logits(rows), atol=1e-4, rtol=0)


def test_scores_are_close_to_the_exact_ones(variant, examples):
    exact, rounded = (
        torch.tensor([list(answer.scores.values()) for answer in variant.predict(examples, "phones", int8=fast)])
        for fast in (False, True)
    )
    assert 0 < (exact - rounded).abs().mean() < 0.02


def test_a_finder_gets_logits_for_each_token(model_dir, examples):
    engine = Model.open(model_dir)._engine()
    rows = [engine.tokenizer.plain(text.ids[:60]) for text in engine.tokenizer.split([e.text for e in examples])]
    exact, rounded = (engine.logits(engine.domains[0].finder, rows, fast) for fast in (False, True))
    assert rounded.shape == exact.shape
    assert (rounded - exact).norm() < 0.05 * exact.norm()


def test_threads_get_the_same_answers(model_dir, monkeypatch):
    model, rows = Model.open(model_dir), toy_rows(count=400)
    expected = model.predict(rows, int8=True)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: model.predict(rows, int8=True), range(3))) == [expected] * 3


def test_every_task_and_revision_shares_one_session_that_goes_with_the_model(model_copy):
    model = Model.open(model_copy)
    sessions = {model._engine().runner(task, True)._session for task in model._engine().tasks}
    model.remove("cameras")
    sessions |= {model._engine().runner(task, True)._session for task in model._engine().tasks}
    assert len(sessions) == 1
    session = weakref.ref(sessions.pop())
    del model
    gc.collect()
    assert session() is None


def product(weight, x, monkeypatch, *, smooth=False):
    linear, g = FrozenLinear(weight, torch.zeros(len(weight))), Graph()
    shifts = {linear: (x.abs().amax(0) / weight.abs().amax(0)).sqrt()} if smooth else {}
    monkeypatch.setattr(quantize, "channel_shifts", lambda _: shifts)
    y = quantize.Int8Products(g, None)(g.input("x", np.float32, x.shape), linear)
    return torch.from_numpy(quantize.open_session(g.finish({"y": (y, [None, None])})).run(None, {"x": x.numpy()})[0])


def test_a_tokens_rounding_does_not_depend_on_the_others(monkeypatch):
    weight, x = torch.randn(2, 16, 64, generator=torch.Generator().manual_seed(0))
    x[1], x[2], weight[0] = 1000 * x[1], 0, 0
    together = product(weight, x, monkeypatch)
    assert torch.equal(together[:1], product(weight, x[:1], monkeypatch))
    assert not together[2].any()
    assert not together[:, 0].any()


def test_the_largest_products_are_not_clipped(monkeypatch):
    assert product(torch.ones(8, 256), torch.ones(8, 256), monkeypatch) == pytest.approx(256, rel=1e-5)


def test_an_outlier_channel_does_not_drown_the_others(monkeypatch):
    weight, x = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    x[:, 7] *= 100
    plain, smoothed = ((product(weight, x, monkeypatch, smooth=on) - x @ weight.T).norm() for on in (False, True))
    assert smoothed < plain / 2
