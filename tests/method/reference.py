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


def adapter(h, w, settings):
    """h: [rows, length, hidden]"""
    votes = []
    for i in range(len(w["prior"])):
        inner = F.gelu(F.linear(h, w["capsule_weight"][i], w["capsule_bias"][i]))
        p = F.linear(inner, w["pose_weight"][i], w["pose_bias"][i])
        votes.append(F.linear(p, w["vote_weight"][i]).unflatten(-1, (settings.knowledge_capsules, -1)))
    u = torch.stack(votes, 2)  # [rows, length, i, j, dim]
    b = torch.zeros(u.shape[:-1])
    for _ in range(settings.routing_iterations):
        c = (b + w["prior"][:, None]).softmax(2)
        s = (c[..., None] * u).sum(2)
        norm = s.norm(dim=-1, keepdim=True)
        v = norm**2 / (1 + norm**2) * s / norm
        b = b + (u * v[:, :, None]).sum(-1).detach()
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
    hooks, norms = [], {}
    for site, (linear, norm) in enumerate(sites):
        w = {name: value[site] for name, value in weights.items() if not name.startswith("head")}
        hooks.append(attrgetter(linear)(stock).register_forward_hook(lambda _, __, h, w=w: adapter(h, w, settings)))
        norms[f"{norm}.weight"] = attrgetter(norm)(stock).weight + w["norm_weight"]
        norms[f"{norm}.bias"] = attrgetter(norm)(stock).bias + w["norm_bias"]
    positions = torch.arange(max(len(row.ids) for row in rows))
    inputs = {
        "input_ids": torch.tensor([[*row.ids, *[1] * (len(positions) - len(row.ids))] for row in rows]),
        "attention_mask": torch.stack([positions < len(row.ids) for row in rows]).long(),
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
        features = states[inputs["attention_mask"].bool()]
    return F.linear(features, weights["head_weight"], weights["head_bias"])
