"""Correction units: a last layer beside a task's head, in which each corrected row claims a radial unit.

A unit fires for features near its centre, so it carries a correction to sentences that mean nearly the same, and leaves
the rest alone. No later update moves a centre. Each solves for all the units' outputs together, in closed form, so a
new correction cannot wear an old one away.

    centre  [units, features]     wanted  [units]: a label's number     output  [units, labels]     radius  []
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.method.adapter import Weights

CORRECTIONS = ("centre", "wanted", "output", "radius")

# A corrected label leads by this many calibrated logits, which is about four to one.
_MARGIN = 1.5
_RIDGE = 0.01
# A new row replaces a unit that fires this strongly for it, since it is the same row corrected again.
_SAME = 0.9
_MOST_UNITS = 2048


def firing(features: Tensor, centres: Tensor, radius: Tensor) -> Tensor:
    """features: [rows, features] -> [rows, units]"""
    squares = features.square().sum(1, keepdim=True) - 2 * features @ centres.T + centres.square().sum(1)
    return (-squares / radius**2).exp()


def supersedes(features: Tensor, units: Weights) -> Tensor:
    """-> [rows, units]"""
    return firing(features, units["centre"], units["radius"]) > _SAME


def fitted(centres: Tensor, wanted: Tensor, radius: Tensor, logits: Tensor, temperature: float) -> Weights:
    """The units that make each centre's wanted label lead, given the head's `logits` there. The oldest come first.

    Rows that are right already need no push, but keep their neighbours' units from pushing them over. So when there
    are too many, those go first.
    """
    chosen = F.one_hot(wanted, logits.shape[1])
    lead = (logits * chosen).sum(1) - logits.masked_fill(chosen > 0, -torch.inf).amax(1)
    kept = (lead < 0).byte().argsort(stable=True)[-_MOST_UNITS:].sort().values
    push = ((_MARGIN * temperature - lead).clamp(min=0).unsqueeze(1) * chosen)[kept]
    centres = centres[kept]
    overlap = firing(centres.double(), centres.double(), radius) + _RIDGE * torch.eye(len(centres))
    output = torch.linalg.solve(overlap, push.double()).float()
    return {"centre": centres, "wanted": wanted[kept], "output": output, "radius": radius}
