import random

import pytest
import torch
import transformers
from method import reference
from tiny import QUICK, save_encoder

from bertcl.core.presets import preset
from bertcl.encoders.base import Site
from bertcl.encoders.batch import pack
from bertcl.encoders.frozen import FrozenLinear
from bertcl.encoders.hooked import HookedEncoder
from bertcl.encoders.int8 import Int8Linear, has_int8
from bertcl.encoders.packed import PackedEncoder
from bertcl.method.mixed import mixed_logits
from bertcl.method.network import Network, logits_of_each
from bertcl.runtime.rows import Encoding, chunks

CPU = torch.device("cpu")
SHAPES = {
    "capsule_weight": (3, 8, 32),
    "capsule_bias": (3, 8),
    "pose_weight": (3, 4, 8),
    "pose_bias": (3, 4),
    "vote_weight": (3, 12, 4),
    "prior": (3,),
    "project": (12, 32),
    "down": (5, 32),
    "down_bias": (5,),
    "up": (5, 32),
    "unit_mask": (5,),
} | dict.fromkeys(["up_bias", "output_mask", "norm_weight", "norm_bias"], (32,))


def random_weights(features):
    generator = torch.Generator().manual_seed(0)
    shapes = {name: (4, *shape) for name, shape in SHAPES.items()} | {"head_weight": (3, features), "head_bias": (3,)}
    return {name: (0.3 * torch.randn(shape, generator=generator)).requires_grad_() for name, shape in shapes.items()}


def random_rows(count, reads=True):
    chance = random.Random(0)
    lengths = [chance.randint(6, 70) for _ in range(count)]
    spans = (range(1), range(3, 6)) if reads else ()
    return [Encoding([chance.randint(5, 90) for _ in range(length)], 3, spans) for length in lengths]


@pytest.mark.parametrize(
    ("family", "reads", "changes"),
    [
        ("bert", True, {}),
        ("bert", True, {"bypass": False}),
        ("bert", True, {"bypass": False, "recipe": "authors"}),
        ("bert", True, {"coupling": "sentence", "squash_tasks": True}),
        ("bert", False, {}),
        ("roberta", True, {}),
        ("xlm-roberta", True, {}),
        ("camembert", True, {}),
        ("distilbert", True, {}),
    ],
)
def test_packed_network_matches_a_padded_one_on_the_stock_encoder(tmp_path, family, reads, changes):
    stock = transformers.AutoModel.from_pretrained(save_encoder(tmp_path, family)).eval()
    settings, rows = preset("fast", **QUICK, **changes), random_rows(9, reads)
    weights = random_weights(64 if reads else 32)
    weights["output_mask"].data.abs_()
    fast = Network(PackedEncoder(stock), weights, settings)(pack(rows, CPU)).logits
    slow = reference.logits(stock, weights, settings, rows)
    torch.testing.assert_close(fast, slow, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(each.sin().mean(), list(weights.values())) for each in (fast, slow)]
    for name, ours, theirs in zip(weights, *gradients, strict=True):
        assert theirs.abs().max() > 1e-4, name
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3, msg=name)
    assert all(parameter.grad is None for parameter in stock.parameters())


@pytest.mark.parametrize(
    ("family", "reads"), [("bert", True), ("bert", False), ("roberta", True), ("distilbert", True)]
)
def test_the_packed_encoder_matches_the_hooked_one(tmp_path, family, reads):
    folder, rows, weights = save_encoder(tmp_path, family), random_rows(9, reads), random_weights(64 if reads else 32)
    results = []
    for kind in (PackedEncoder, HookedEncoder):
        encoder = kind(transformers.AutoModel.from_pretrained(folder))
        logits = Network(encoder, weights, preset("fast", **QUICK))(encoder.batch(rows)).logits
        results.append([logits, *torch.autograd.grad(logits.sin().mean(), list(weights.values()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("family", ["mpnet", "modernbert", "albert", "deberta-v2"])
def test_hooks_leave_a_stock_encoder_as_it_is_until_a_task_uses_them(tmp_path, family):
    stock, hooked = (transformers.AutoModel.from_pretrained(save_encoder(tmp_path, family)) for _ in range(2))
    encoder, rows, weights = HookedEncoder(hooked), random_rows(3, reads=False), random_weights(32)
    batch = encoder.batch(rows)
    alone = torch.cat([stock(input_ids=torch.tensor([row.ids])).last_hidden_state[0] for row in rows])
    plain = encoder.batch([Encoding(row.ids, len(row.ids)) for row in rows])
    torch.testing.assert_close(encoder(plain)[plain.tokens], alone, atol=1e-4, rtol=0)
    logits = Network(encoder, weights, preset("fast", **QUICK))(batch).logits
    for name in ("project", "norm_weight"):
        (gradient,) = torch.autograd.grad(logits.sin().mean(), weights[name], retain_graph=True)
        assert gradient.flatten(1).abs().amax(1).min() > 1e-5, f"a site does not use its {name}"


needs_int8 = pytest.mark.skipif(not has_int8(), reason="this build of torch has no int8 products")


@pytest.mark.parametrize("precision", ["bfloat16", pytest.param("int8", marks=needs_int8)])
@pytest.mark.parametrize("kind", [PackedEncoder, HookedEncoder])
def test_lower_precision_follows_float32(encoder_dir, kind, precision):
    encoder, weights = kind(transformers.AutoModel.from_pretrained(encoder_dir)), random_weights(64)
    batch, results = encoder.batch(random_rows(9)), []
    for each in (encoder, encoder.at(precision)):
        logits = Network(each, weights, preset("fast", **QUICK))(batch).logits
        results.append((logits.flatten(), torch.autograd.grad(logits.sum(), weights["project"])[0].flatten()))
    for exact, rough in zip(*results, strict=True):
        assert torch.cosine_similarity(exact, rough, dim=0) > 0.99
        assert not torch.equal(exact, rough)


@needs_int8
def test_int8_gives_each_token_its_own_scale_in_both_directions():
    generator = torch.Generator().manual_seed(0)
    weight, x, gradient = (torch.randn(shape, generator=generator) for shape in ((48, 64), (4, 64), (4, 48)))
    sizes, results = torch.tensor([[1e-6], [1.0], [1e4], [0.0]]), []
    for kind in (FrozenLinear, Int8Linear):
        inputs = (x * sizes).requires_grad_()
        y = kind(weight, torch.zeros(48))(inputs)
        results.append((y, *torch.autograd.grad(y, inputs, gradient * sizes / 1e5)))
    for exact, rough in zip(*results, strict=True):
        assert ((exact - rough).norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()


@needs_int8
def test_a_huge_channel_of_the_encoder_does_not_drown_the_others(encoder_dir):
    stock, batch = transformers.AutoModel.from_pretrained(encoder_dir), pack(random_rows(9), CPU)
    stock.embeddings.LayerNorm.bias.data[7] = 100

    encoder = PackedEncoder(stock)
    x, exact = encoder.lower(batch, 0), encoder.linears[0]
    shifted, plain = encoder.at("int8").linears[0], Int8Linear(exact.weight, exact.bias)
    assert (shifted(x) - exact(x)).norm() < (plain(x) - exact(x)).norm() / 2


@needs_int8
@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_int8_does_not_hide_a_value_that_is_not_finite(encoder_dir, value):
    encoder = PackedEncoder(transformers.AutoModel.from_pretrained(encoder_dir)).at("int8")
    batch = encoder.batch([Encoding([5, 6, 7], 3)])
    lower, site = encoder.lower(batch, 0), Site(lambda h: h, torch.zeros(encoder.hidden), torch.zeros(encoder.hidden))
    lower[1, 0] = value
    assert not encoder(batch, [site] * 2 * encoder.layers, lower)[1].isfinite().any()


def test_networks_that_share_their_lower_layers_answer_as_they_do_alone(encoder_dir):
    encoder, rows = PackedEncoder(transformers.AutoModel.from_pretrained(encoder_dir)), random_rows(60)
    halved = {name: value / 2 for name, value in random_weights(64).items()}
    networks = [Network(encoder, weights, preset("fast", **QUICK)) for weights in (random_weights(64), halved)]
    for network, logits in zip(networks, logits_of_each(networks, rows), strict=True):
        assert torch.allclose(logits, network.logits(rows), atol=1e-5)


@pytest.mark.parametrize("coupling", ["token", "sentence"])
def test_rows_of_several_networks_answer_together_as_they_do_alone(encoder_dir, coupling):
    encoder, rows = PackedEncoder(transformers.AutoModel.from_pretrained(encoder_dir)), random_rows(9)
    settings, halved = preset("fast", **QUICK, coupling=coupling), {n: t / 2 for n, t in random_weights(64).items()}
    asked = [(Network(encoder, random_weights(64), settings), rows[:4]), (Network(encoder, halved, settings), rows[4:])]
    torch.testing.assert_close(mixed_logits(asked), [network.logits(its) for network, its in asked], atol=1e-4, rtol=0)


def test_packing_wastes_few_tokens_and_chunks_keep_every_row():
    rows = random_rows(200)
    parts = [rows[part] for part in chunks(rows)]
    assert [row for part in parts for row in part] == rows
    assert sum(pack(part, CPU).ids.numel() for part in parts) < 1.12 * sum(len(row.ids) for row in rows)
