"""The method written slowly and plainly, on the stock encoder with padded rows. The packed network must agree."""

from operator import attrgetter

import torch
from torch.func import functional_call
from torch.nn import functional as F

SITES = {
    "distilbert": ("transformer.layer", [("attention.out_lin", "sa_layer_norm"), ("ffn.lin2", "output_layer_norm")]),
    "bert": (
        "encoder.layer",
        [("attention.output.dense", "attention.output.LayerNorm"), ("output.dense", "output.LayerNorm")],
    ),
}


def squash(s, axes):
    norm = torch.linalg.vector_norm(s, dim=axes, keepdim=True)
    return norm**2 / (1 + norm**2) * s / norm


def adapter(h, real, w, settings):
    """h: [rows, length, hidden]; real: [rows, length], false for padding"""
    poses = []
    for i in range(len(w["prior"])):
        inner = F.gelu(F.linear(h, w["capsule_weight"][i], w["capsule_bias"][i]))
        poses.append(F.linear(inner, w["pose_weight"][i], w["pose_bias"][i]))
    p = squash(torch.stack(poses, 2), 2) if settings.squash_tasks else torch.stack(poses, 2)
    u = torch.einsum("rlip,ivp->rliv", p, w["vote_weight"]).unflatten(-1, (settings.knowledge_capsules, -1))
    vote = (-1,)  # The axes of one vote, in u: [rows, length, i, j, dim]
    if settings.coupling == "sentence":
        u, vote = u * real[..., None, None, None], (1, -1)
    b = torch.zeros(u.shape[:-1])
    for _ in range(settings.routing_iterations):
        c = (b + w["prior"][:, None]).softmax(2)
        s = (c[..., None] * u).sum(2)
        b = b + (u * squash(s, vote)[:, :, None]).sum(vote, keepdim=True)[..., 0].detach()
    informed = h + s.flatten(2) @ w["project"]
    first, second = (F.relu, F.relu) if settings.recipe == "authors" else (F.gelu, torch.nn.Identity())
    k = first(F.linear(informed, w["down"], w["down_bias"])) * w["unit_mask"]
    k = second(k @ w["up"] + w["up_bias"]) * w["output_mask"]
    return (informed if settings.bypass else h) + k


def logits(stock, weights, settings, rows):
    stack, pairs = SITES.get(stock.config.model_type, SITES["bert"])
    count = stock.config.num_hidden_layers
    sites = [
        [f"{stack}.{n}.{name}" for name in pair]
        for n in range(count - settings.adapted_layers, count)
        for pair in pairs
    ]
    positions = torch.arange(max(len(row.ids) for row in rows))
    real = torch.stack([positions < len(row.ids) for row in rows])
    hooks, norms = [], {}
    for site, (linear, norm) in enumerate(sites):
        w = {name: value[site] for name, value in weights.items() if not name.startswith("head")}
        layer = attrgetter(linear)(stock)
        hooks.append(layer.register_forward_hook(lambda _, __, h, w=w: adapter(h, real, w, settings)))
        norms[f"{norm}.weight"] = attrgetter(norm)(stock).weight + w["norm_weight"]
        norms[f"{norm}.bias"] = attrgetter(norm)(stock).bias + w["norm_bias"]
    inputs = {
        "input_ids": torch.tensor([[*row.ids, *[1] * (len(positions) - len(row.ids))] for row in rows]),
        "attention_mask": real.long(),
    }
    if stock.config.model_type != "distilbert":
        inputs["token_type_ids"] = torch.stack([positions >= row.second_segment for row in rows]).long()
    states = functional_call(stock, norms, kwargs=inputs).last_hidden_state
    for hook in hooks:
        hook.remove()
    if rows[0].reads:
        features = torch.stack(
            [torch.cat([states[n, span].mean(0) for span in row.reads]) for n, row in enumerate(rows)]
        )
    else:
        features = states[real]
    return F.linear(features, weights["head_weight"], weights["head_bias"])
