"""What later domains may and may not do to earlier ones."""

import random
from dataclasses import replace

import pytest
import torch
from tiny import OPINIONS, QUICK, never_distinct, scores, tiny_model, toy_rows

from bertcl import Model
from bertcl.core.presets import preset
from bertcl.encoders.backbone import load_backbone
from bertcl.encoders.batch import pack
from bertcl.method.adapter import CAPSULE, adapters, joined
from bertcl.method.lower import LowerLayers
from bertcl.method.network import Network
from bertcl.store import Folder
from bertcl.tasks.polarity import Labelled
from bertcl.training.plan import Plan
from bertcl.training.probe import similarity
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import consolidate, inherited_head

# At the preset's own penalty, it is luck whether a toy domain gives up any unit.
FAST = {"sparsity": 0.005}
AUTHORS = {"preset": "paper", "units": 32, "free_units": 8, "learning_rate": 2e-3, "mask_rate": 1e-4}


HISTORIES = {"fast": FAST, "paper": AUTHORS, "no capsules": FAST | {"capsule_width": 0, "unit_rate": 1}}
# Beside capsules, a warm start lends no units.
lending = pytest.mark.parametrize("history", ["paper", "no capsules"], indirect=True)


@pytest.fixture(scope="module", params=["fast", "paper"])
def history(request, tmp_path_factory, encoder_dir):
    """The backbone and settings, and the memory after one domain and after three."""
    folder = tmp_path_factory.mktemp("history")
    model = tiny_model(folder, encoder_dir, **HISTORIES[request.param])
    with never_distinct():
        for name in ("cameras", "hotels", "phones"):
            model.learn(name, toy_rows(name), extract=False, epochs=12)
    first, last = Folder(folder).load(1), Folder(folder).load()
    return load_backbone(last.stamp.settings), last.stamp.settings, first.memory, last.memory


def test_protected_weights_are_bit_identical(history):
    *_, before, after = history
    assert after.parts["own/0"].digest == before.parts["own/0"].digest
    old, new = before.tensors("units/0"), after.tensors("units/0")
    assert all(torch.equal(old[name], new[name]) for name in ("down", "down_bias", "claimed"))
    both_ends_used = old["claimed"].unsqueeze(2) & before.tensors("own/0")["output_mask"].unsqueeze(1)
    assert both_ends_used.any()
    assert torch.equal(old["up"][both_ends_used], new["up"][both_ends_used])


def test_only_shared_knowledge_moves_an_old_domain(history):
    backbone, settings, before, after = history
    rows = backbone.tokenizer.rows(toy_rows(count=10, seed=5))
    restored = after.with_parts({"capsule/0": before.parts["capsule/0"]})
    then, now, undone = (
        Network(backbone.encoder, memory.weights(memory.tasks[0]), settings).logits(rows)
        for memory in (before, after, restored)
    )
    assert not torch.equal(now, then)
    assert torch.equal(undone, then)


@lending
def test_masks_leave_units_free_and_share_others(history):
    _, settings, _, memory = history
    masks = [memory.unit_masks(task) for task in memory.tasks.values()]
    assert 0 < masks[0][0].sum() < 4 * settings.units
    assert (masks[2][0] & masks[0][0]).any()
    assert not (masks[2][0] & ~masks[0][0]).any()


def train(backbone, settings, memory, plan):
    trainer = Trainer(backbone, settings, torch.Generator().manual_seed(0))
    labels = ["negative", "positive"]
    learner = trainer.learner(memory, plan, inherited_head(memory, [memory.tasks[2]], labels))
    start = learner.weights()["unit_mask"].detach().round()
    rows = relabel(toy_rows("hotels", seed=1), "swapped")
    trainer.fit(learner, Labelled.of(rows, labels, torch.zeros(2), trainer.context), epochs=6)
    return start, learner, learner.finish(labels, torch.zeros(2), len(rows))[0]


@lending
def test_masks_change_in_training(history):
    backbone, settings, _, memory = history
    plan = Plan(memory.tasks[2], lenders=memory.tasks[2].lenders)
    start, learner, _ = train(backbone, settings.change(sparsity=max(0.05, settings.sparsity)), memory, plan)
    assert (learner.weights()["unit_mask"].round() != start).any()


@lending
def test_training_computes_with_the_lent_weights_that_are_kept(history):
    backbone, settings, _, memory = history
    _, learner, after = train(backbone, settings, memory, Plan(memory.tasks[2], lenders=[0]))
    weights, lent = joined(learner.weights()), after.tensors("units/0")
    used = weights["output_mask"].round().unsqueeze(1)
    torch.testing.assert_close(weights["lent_up"] * used, lent["up"] * used, atol=1e-4, rtol=1e-3)
    assert torch.equal(weights["lent_down"], lent["down"])


@lending
def test_lent_units_kept_apart_answer_and_learn_as_one_block_does(history):
    backbone, settings, _, memory = history
    _, learner, _ = train(backbone, settings, memory, Plan(memory.tasks[2], lenders=[0]))
    h = torch.randn(5, backbone.encoder.hidden, generator=torch.Generator().manual_seed(0))
    trained = [value for name, value in learner.parameters.items() if not name.startswith(("head", "norm"))]

    def outcome(weights):
        output = torch.stack([adapter(h)[0] for adapter in adapters(weights, settings, torch.float32)])
        return output, *torch.autograd.grad(output.square().mean(), trained)

    whole = {name: value for name, value in joined(learner.weights()).items() if not name.startswith(("lent", "spare"))}
    torch.testing.assert_close(outcome(learner.weights()), outcome(whole))


@pytest.mark.parametrize("history", ["fast"], indirect=True)  # The authors' votes are long enough to outweigh a prior.
@pytest.mark.parametrize(("weak", "strong"), [(0, 1), (1, 0)])
def test_a_weakly_coupled_capsule_moves_less(history, weak, strong):
    backbone, settings, _, memory = history
    plan = Plan(memory.tasks[2], [weak, strong], torch.tensor([0.0, -2.5, 0.0]))
    _, learner, after = train(backbone, settings.change(mask_rate=1e-6, learning_rate=1e-3), memory, plan)

    def moved(task):
        old, new = memory.tensors(f"capsule/{task}"), after.tensors(f"capsule/{task}")
        return sum((old[name] - new[name]).abs().sum() for name in CAPSULE)

    assert learner.coupling[1] < learner.coupling[2]
    assert 0 < moved(weak) < moved(strong) / 2


def test_consolidation_is_a_mean_weighted_by_rows_of_the_capsule_alone(history):
    *_, memory = history
    old, new = (replace(memory.tasks[n], evidence=rows) for n, rows in ((0, 300), (2, 200)))
    after = consolidate(memory.with_task(old), new, {0: 0.5}, preset("fast"))
    assert sorted(new.route) == [0, 1, 2]
    routed = [memory.tensors(f"capsule/{task}")["capsule_weight"] for task in new.route]
    target = sum(share * weight for share, weight in zip(new.coupling, routed, strict=True))
    was, now = memory.tensors("capsule/0"), after.tensors("capsule/0")
    torch.testing.assert_close(now["capsule_weight"], was["capsule_weight"].lerp(target, 0.25), atol=1e-5, rtol=1e-3)
    for own in ("project", "norm_weight", "norm_bias", "up_bias"):
        assert torch.equal(now[own], was[own])
        assert not torch.equal(was[own], memory.tensors("capsule/2")[own])
    assert after.tasks[0].evidence == 400
    assert after.parts["capsule/1"] is memory.parts["capsule/1"]


def relabel(rows, how):
    chance = random.Random(0)
    label = {
        "swapped": lambda row: "negative" if row.label == "positive" else "positive",
        "random": lambda row: chance.choice(["negative", "positive"]),
        "other": lambda row: "long" if len(row.text) > 20 else "short",
    }[how]
    return [replace(row, label=label(row)) for row in rows]


@pytest.mark.parametrize("how", ["swapped", "random", "other"])
def test_an_unlike_domain_leaves_the_others_exactly_as_they_were(model_copy, how):
    model = Model.open(model_copy)
    before = [scores(model, name) for name in ("cameras", "hotels")]
    learned = model.learn("odd", relabel(toy_rows("phones"), how), extract=False, epochs=12)
    assert (learned.like, learned.changed, set(learned.unlike)) == ({}, {}, {"cameras", "hotels"})
    assert [scores(model, name) for name in ("cameras", "hotels")] == before
    if how != "random":
        assert model.evaluate(relabel(toy_rows("phones", seed=1), how), "odd").accuracy > 0.8
    # "battery" and "screen" are words of cameras too, so these texts would be blended if families did not matter.
    chosen = [each for each in model.predict(toy_rows("phones", count=40)) if each.domain == "odd"]
    assert {"battery", "screen"} & {each.aspect for each in chosen}
    named = scores(model, "odd", [(each.text, each.aspect) for each in chosen])
    assert [each.scores for each in chosen] == [pytest.approx(each, abs=1e-5) for each in named]


def test_a_like_domain_shares_and_says_what_changed(model_copy):
    learned = Model.open(model_copy).learn("phones", toy_rows("phones", labels=tuple(OPINIONS)), extract=False)
    assert set(learned.like) == {"cameras", "hotels"}
    assert set(learned.changed) == {"cameras"}  # With its new label, the other is distinct.


def test_past_the_limit_only_the_owners_of_moved_capsules_are_compared(tmp_path, encoder_dir, monkeypatch):
    model, rows = tiny_model(tmp_path, encoder_dir, units=0), toy_rows("cameras", seed=1)
    with never_distinct():
        model.learn("cameras", toy_rows("cameras"), extract=False, epochs=20)
    options = {"extract": False, "epochs": 1, "candidates": 1, "neighbours": 0}
    for name in ("second", "third"):  # The second borrows the capsule of cameras.
        model.learn(name, toy_rows("phones"), extract=False, epochs=1)
    every = model.learn("last", rows, **options)
    model.rollback()
    monkeypatch.setattr("bertcl.training.outcome._COMPARED_DOMAINS", 1)
    assert model.learn("last", rows, **options).changed.keys() == every.like.keys() < every.changed.keys()


def test_similarity_by_hand():
    gold, labels = ["a"] * 20 + ["b"] * 20, ["a", "b"]
    agreeing = torch.tensor([[1.0, 0.0]] * 20 + [[0.0, 1.0]] * 20)
    assert similarity(agreeing, labels, gold) == 1
    assert similarity(-agreeing, labels, gold) == 0
    assert similarity(agreeing, ["x", "y"], gold) == 0
    agreeing[:12] = agreeing[-1]  # 12 of the 20 now tie with the other label: the area is 0.7.
    assert similarity(agreeing, labels, gold) == pytest.approx(0.5)


def test_cost_does_not_grow_with_the_domains(tmp_path, encoder_dir):
    model = tiny_model(tmp_path, encoder_dir, candidates=2)
    for number in range(7):
        model.learn(str(number), toy_rows(seed=number), extract=False, epochs=2 if number else 12)
    last, settings = model.domain("6"), model.settings
    assert len(last.draws_on) == 1 + settings["neighbours"]
    assert len(last.units) <= 1 + settings["lenders"]


def test_a_full_cache_of_the_lower_layers_changes_nothing(encoder_dir):
    settings = preset("fast", encoder_dir, **QUICK)
    backbone = load_backbone(settings, device="cpu")
    rows = backbone.tokenizer.rows(list(dict.fromkeys(toy_rows()))[:8])
    lower = LowerLayers(backbone.encoder, 1)
    lower.room = sum(len(row.ids) for row in rows[:4])
    for picked in ([0, 1, 2, 3], [4, 5], [5, 0, 7, 2], [6, 6], [3, 1]):
        batch = pack(some := [rows[index] for index in picked], backbone.encoder.device)
        plain = backbone.encoder.lower(batch, 1)
        torch.testing.assert_close(lower(batch, some)[batch.tokens], plain[batch.tokens], atol=1e-5, rtol=0)
    assert len(lower.cached) == 4
