"""The authors' recipe, against plain arithmetic and the stock encoder."""

import math
import shutil
from dataclasses import dataclass

import pytest
import torch
import transformers
from tiny import save_encoder, scores, tiny_model, toy_rows

from bertcl import BertclError, Model
from bertcl.core.presets import PRESETS, preset
from bertcl.encoders.backbone import load_backbone
from bertcl.method.network import Network
from bertcl.store import Folder
from bertcl.store.memory import Memory
from bertcl.tasks.base import Dataset
from bertcl.tasks.polarity import POLARITY
from bertcl.training.loop import Learner
from bertcl.training.optimiser import BertAdam
from bertcl.training.plan import Plan
from bertcl.training.trainer import Trainer


def trainer_of(encoder, **changes):
    settings = preset("paper", encoder, mixed_precision=False, **changes)
    return Trainer(load_backbone(settings, device="cpu"), settings, torch.Generator().manual_seed(0))


def test_only_paper_has_it_and_never_from_the_ready_model():
    assert [name for name, settings in PRESETS.items() if settings.recipe == "authors"] == ["paper"]
    assert preset("fast", recipe="authors").start == "nothing"
    with pytest.raises(BertclError, match="recipe"):
        preset("paper").for_one_domain(recipe="ours")


@pytest.mark.parametrize("stacked", [True, False])
def test_bert_adam_by_hand(stacked):
    gradients = [[[3.0, 4.0], [0.3, 1e-5]], [[-0.1, 0.2], [-6.0, 8.0]], [[0.1, 0.0], [0.2, -0.2]]]
    weight = torch.tensor([[1.0, -2.0], [0.5, 0.0]], dtype=torch.float64, requires_grad=True)
    plain, mean, square = weight.flatten().tolist(), [0.0] * 4, [0.0] * 4
    optimiser = BertAdam([{"params": [weight], "lr": 0.1, "weight_decay": 0.01, "stacked": stacked}])
    for first, second in gradients:
        weight.grad = torch.tensor([first, second], dtype=torch.float64)
        optimiser.step()
        tensors = [first, second] if stacked else [first + second]
        for n, g in enumerate(value / max(1, math.hypot(*tensor)) for tensor in tensors for value in tensor):
            mean[n], square[n] = 0.9 * mean[n] + 0.1 * g, 0.999 * square[n] + 0.001 * g * g
            plain[n] -= 0.1 * (mean[n] / (math.sqrt(square[n]) + 1e-6) + 0.01 * plain[n])
        assert weight.flatten().tolist() == pytest.approx(plain, rel=1e-9)


def test_the_start_and_the_first_step(encoder_dir):
    trainer = trainer_of(encoder_dir, warmup=0)
    dataset = POLARITY.encode(toy_rows(count=31, labels=("negative", "positive", "positive")), trainer.context)
    assert not dataset.offsets.any()
    assert not dataset.priors.any()
    learner = trainer.learner(Memory(), Plan(), dataset.head(32))
    start = {name: value.detach().clone() for name, value in learner.parameters.items()}
    drawn = {"capsule_weight", "pose_weight", "vote_weight", "project", "down", "up"}
    drawn |= {"unit_embedding", "output_embedding"}
    scales = dict.fromkeys(drawn, 0.02) | {"capsule_weight": 0.14, "pose_weight": 0.14, "vote_weight": 128**0.5}
    assert {name: float(value.std()) for name, value in start.items()} == {
        name: pytest.approx(scales.get(name, 0), rel=0.15) for name in start
    }
    assert set(filter(learner.decays, start)) == {*drawn, "head_weight", "prior"}
    trainer.fit(learner, dataset, epochs=1)
    # With no bias correction a first step is 0.1 / sqrt(0.001) rates long. The penalty alone moves a mask that far.
    steps = (learner.parameters["unit_embedding"] - start["unit_embedding"]) / 5e-5
    assert steps.flatten().tolist() == pytest.approx([-3.16] * steps.numel(), abs=0.05)


def test_the_capsules_count_and_routing_chooses_among_them(tmp_path, encoder_dir):
    model = Model.create(tmp_path, "paper", encoder=encoder_dir, units=64, learning_rate=2e-3, mixed_precision=False)
    for name in ("cameras", "hotels", "phones"):
        model.learn(name, toy_rows(name), extract=False, compare=False, epochs=8)
    snapshot = Folder(tmp_path).load()
    settings, weights = snapshot.stamp.settings, snapshot.memory.weights(snapshot.memory.tasks[2])
    backbone = load_backbone(settings, device="cpu")
    batch = backbone.encoder.batch(backbone.tokenizer.rows(toy_rows("phones", seed=1)))
    whole, zeroed = (
        Network(backbone.encoder, weights | {"project": share * weights["project"]}, settings)(batch)
        for share in (1, 0)
    )
    assert (whole.logits.argmax(1) != zeroed.logits.argmax(1)).any()
    assert torch.stack(whole.couplings)[..., batch.tokens].amax(1).mean() > 2 / 3  # Uniform is a third.


@dataclass(frozen=True, kw_only=True)
class Scripted(Dataset):
    losses: list

    def loss(self, logits, picked):
        return 0 * logits.sum() + self.losses.pop(0)


@pytest.mark.parametrize(("recipe", "best"), [("authors", 1), ("ours", 0)])
def test_the_penalty_counts_in_the_choice_of_epoch(encoder_dir, recipe, best):
    trainer, seen = trainer_of(encoder_dir, recipe=recipe), []

    class Penalised(Learner):
        def penalty(self, weights):
            if torch.is_grad_enabled():
                return weights["head_bias"].sum()
            return [0.4, 0.2, 0.1][len(seen) - 1]

        def step(self, optimiser, couplings):
            optimiser.step()
            seen.append(self.parameters["head_bias"].tolist())

    rows = {"rows": trainer.backbone.tokenizer.rows(toy_rows(count=2)), "labels": "ab", "offsets": torch.zeros(2)}
    train, dev = Scripted(**rows, losses=[0] * 3), Scripted(**rows, losses=[0.5, 0.6, 0.8])
    learner = Penalised(train.head(32), trainer.settings, torch.device("cpu"))
    trainer.fit(learner, train, 3, dev)
    assert seen.index(learner.parameters["head_bias"].tolist()) == best


@pytest.mark.parametrize("family", ["bert", "mpnet", "distilbert"])
def test_the_head_reads_the_stock_pooler_if_there_is_one(tmp_path, family):
    trainer = trainer_of(save_encoder(tmp_path, family))
    [row] = trainer.backbone.tokenizer.rows(toy_rows(count=1))
    inputs = {"input_ids": torch.tensor([row.ids])}
    if family == "bert":
        inputs["token_type_ids"] = (torch.arange(len(row.ids)) >= row.second_segment).long().unsqueeze(0)
    stock = transformers.AutoModel.from_pretrained(tmp_path).eval()(**inputs)
    head = {"head_weight": torch.zeros(2, 32), "head_bias": torch.zeros(2)}
    features = Network(trainer.backbone.encoder, head, trainer.settings).features([row])
    expected = stock.last_hidden_state[:, 0] if family == "distilbert" else stock.pooler_output
    torch.testing.assert_close(features, expected, atol=1e-4, rtol=0)


def test_a_pooler_that_the_files_lack_is_not_read(tmp_path, encoder_dir):
    encoder = shutil.copytree(encoder_dir, tmp_path / "encoder")
    transformers.AutoModel.from_pretrained(encoder_dir, add_pooling_layer=False).save_pretrained(encoder)
    model = tiny_model(tmp_path / "model", encoder, preset="paper", units=16, free_units=4)
    model.learn("cameras", toy_rows(), extract=False, epochs=1)
    assert scores(Model.open(tmp_path / "model"), "cameras") == scores(model, "cameras")


def test_another_pooler_is_another_encoder_only_where_it_is_read(tmp_path, encoder_dir):
    other, stock = shutil.copytree(encoder_dir, tmp_path / "other"), transformers.AutoModel.from_pretrained(encoder_dir)
    stock.pooler.dense.bias.data += 1
    stock.save_pretrained(other)
    for recipe, count in ("ours", 1), ("authors", 2):
        assert len({trainer_of(each, recipe=recipe).backbone.fingerprint for each in (encoder_dir, other)}) == count
