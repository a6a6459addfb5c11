"""What only a GPU can show. Where there is one, the other tests use it too, since it is the default device."""

import pytest
import torch
from tiny import scores, tiny_model, toy_rows

from bertcl import Model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def learn_two(folder, encoder, device):
    model = tiny_model(folder, encoder, device=device, mixed_precision=True)
    for domain in ("cameras", "phones"):
        model.learn(domain, toy_rows(domain), epochs=20)
    return model


@pytest.mark.parametrize(("here", "there"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_learned_on_one_device_answers_alike_on_the_other(tmp_path, encoder_dir, here, there):
    model = learn_two(tmp_path, encoder_dir, here)
    moved = Model.open(tmp_path, device=there)
    assert moved.evaluate(toy_rows(seed=1), "cameras").accuracy > 0.8
    for first, second in zip(scores(model, "cameras"), scores(moved, "cameras"), strict=True):
        assert first == pytest.approx(second, abs=1e-4)


def test_a_seed_gives_the_same_model_again(tmp_path, encoder_dir):
    first, second = (learn_two(tmp_path / name, encoder_dir, "cuda") for name in "ab")
    assert scores(first, "cameras") == scores(second, "cameras")
