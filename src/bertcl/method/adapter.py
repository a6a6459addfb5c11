"""The continual learning adapter: shared knowledge, then the two masked layers, inside a skip connection.

A task's weights are a dict of tensors. Each has one slice for each site, and an adapted layer has two sites: after
its attention and after its feed-forward block.

    capsule_weight  [sites, tasks, width, hidden]        capsule_bias   [sites, tasks, width]
    pose_weight     [sites, tasks, pose, width]          pose_bias      [sites, tasks, pose]
    vote_weight     [sites, tasks, capsules * dim, pose] prior          [sites, tasks]
    project         [sites, capsules * dim, hidden]
    down            [sites, units, hidden]               down_bias      [sites, units]
    up              [sites, units, hidden]               up_bias        [sites, hidden]
    unit_mask       [sites, units]                       output_mask    [sites, hidden]
    norm_weight     [sites, hidden]                      norm_bias      [sites, hidden]    (added to the encoder's)
    head_weight     [labels, features]                   head_bias      [labels]

While a task trains, its lenders' units are apart from its own, and after them in `unit_mask`:

    lent_down, lent_down_bias, lent_up                   as above, and constant
    spare_up        [sites, lent units, spares]          added to lent_up at spare_outputs [sites, spares]
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.settings import Settings
from bertcl.method.capsules import route, squash, task_capsules

Weights = dict[str, Tensor]

CAPSULE = ("capsule_weight", "capsule_bias", "pose_weight", "pose_bias", "vote_weight")
VECTORS = ("norm_weight", "norm_bias", "up_bias")
UNITS = ("down", "down_bias", "up")
_LENT = ("lent_down", "lent_down_bias", "lent_up", "spare_up", "spare_outputs")
_MASKED_LAYERS = (*UNITS, *_LENT, "up_bias", "unit_mask", "output_mask")


@dataclass(frozen=True)
class Adapter:
    """One task's adapter at one site."""

    settings: Settings
    weights: Weights

    def __call__(self, h: Tensor, sentences: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """CLA(h) = h + TSM(h + project(s)), and the coupling if there is routing. h: [tokens, hidden]"""
        w, settings = self.weights, self.settings
        informed, coupling = h, None
        if "project" in w:
            votes = task_capsules(h, w["capsule_weight"], w["capsule_bias"], w["pose_weight"], w["pose_bias"])
            if settings.squash_tasks:
                votes = w["vote_weight"] @ squash(votes, votes.square().sum(0))
            votes = votes.unflatten(1, (settings.knowledge_capsules, settings.knowledge_dim))
            knowledge, coupling = route(votes, w["prior"], settings.routing_iterations, sentences)
            informed = torch.addmm(h, knowledge.flatten(0, 1).T, w["project"])
        if "down" not in w:
            return informed, coupling
        skip = informed if settings.bypass else h
        if settings.follows.wide_layers:
            return torch.addcmul(skip, self._wide_layers(informed), w["output_mask"]), coupling
        units = F.gelu(F.linear(informed, w["down"], w["down_bias"]))
        return torch.addmm(skip, units, w["up"]) + w["up_bias"], coupling

    def _wide_layers(self, h: Tensor) -> Tensor:
        """The authors' units are thousands, so masks apply to the activations, and lent weights get no gradient."""
        w, own = self.weights, len(self.weights["down"])
        units = F.linear(h, w["down"], w["down_bias"]).relu_() * w["unit_mask"][:own]
        outputs = torch.addmm(w["up_bias"], units, w["up"])
        if "lent_up" in w:
            lent = F.linear(h, w["lent_down"], w["lent_down_bias"]).relu_() * w["unit_mask"][own:]
            outputs = torch.addmm(outputs, lent, w["lent_up"])
            if "spare_up" in w:
                outputs = outputs.index_add(1, w["spare_outputs"], lent @ w["spare_up"])
        return outputs.relu_()


def assembled(own: Weights, capsules: Sequence[Weights], blocks: Sequence[Weights]) -> Weights:
    """A task's weights, from what is its own, the capsules of its route and the units of its lenders."""
    weights = dict(own)
    if capsules:
        weights |= capsules[0] | {name: torch.stack([capsule[name] for capsule in capsules], 1) for name in CAPSULE}
    if blocks:
        units = {name: torch.cat([block[name] for block in blocks], 1) for name in UNITS}
        weights |= drop_masked(units | {"unit_mask": own["unit_mask"]}, own["unit_mask"])
    return weights


def joined(weights: Weights) -> Weights:
    """A training task's weights, with the lent units in one block with its own."""
    w = dict(weights)
    if "spare_up" in w:
        outputs = w["spare_outputs"].unsqueeze(1).expand_as(w["spare_up"])
        w["lent_up"] = w["lent_up"].scatter_add(2, outputs, w["spare_up"])
    return w | {name: torch.cat([w[name], w[f"lent_{name}"]], 1) for name in UNITS if f"lent_{name}" in w}


def drop_masked(units: Weights, mask: Tensor) -> Weights:
    """Put each site's active units first, and cut off what is masked at every site. mask: [sites, units]"""
    order = mask.byte().argsort(dim=1, descending=True, stable=True)[:, : max(1, int(mask.sum(1).max()))]
    sites = torch.arange(len(mask)).unsqueeze(1)
    return {name: tensor[sites, order] for name, tensor in units.items()}


def adapters(weights: Weights, settings: Settings, dtype: torch.dtype) -> list[Adapter]:
    """The adapter of each site. All that does not depend on the tokens is computed here, for all sites at once."""
    w = weights
    folded: Weights = {}
    if "project" in w:
        pose_weight, pose_bias = w["pose_weight"], w["pose_bias"].unsqueeze(-1)
        if settings.squash_tasks:
            folded["vote_weight"] = w["vote_weight"]
        else:  # A capsule's second layer and W_ij are both linear, so one product gives the votes.
            pose_weight, pose_bias = w["vote_weight"] @ pose_weight, w["vote_weight"] @ pose_bias
        folded |= {
            "capsule_weight": w["capsule_weight"].flatten(1, 2),
            "capsule_bias": w["capsule_bias"].flatten(1, 2).unsqueeze(-1),
            "pose_weight": pose_weight,
            "pose_bias": pose_bias,
            "prior": w["prior"],
            "project": w["project"],
        }
    if "down" in w and settings.follows.wide_layers:
        folded |= {name: w[name] for name in _MASKED_LAYERS if name in w}
    elif "down" in w:
        w = joined(w)
        folded |= {
            "down": w["down"],
            "down_bias": w["down_bias"],
            "up": w["up"] * w["unit_mask"].unsqueeze(2) * w["output_mask"].unsqueeze(1),
            "up_bias": w["up_bias"] * w["output_mask"],
        }
    if not folded:
        return [Adapter(settings, {})] * len(w.get("norm_weight", ()))
    sites = zip(*((t if t.dtype == torch.int64 else t.to(dtype)).unbind() for t in folded.values()), strict=True)
    return [Adapter(settings, dict(zip(folded, site, strict=True))) for site in sites]
