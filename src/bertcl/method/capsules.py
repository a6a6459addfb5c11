"""The knowledge sharing module: task capsules, their votes, and routing to the knowledge capsules.

Tokens are the last axis throughout. Every sum here is over a short axis, and vectorises only across tokens.
"""

import torch
from torch import Tensor
from torch.nn import functional as F


def task_capsule_votes(h: Tensor, weight: Tensor, bias: Tensor, vote_weight: Tensor, vote_bias: Tensor) -> Tensor:
    """u_j|i = W_ij MLP_i(h) for every task capsule i, in two products.

    A capsule's second layer and W_ij are both linear, so they arrive multiplied together as `vote_weight`.

    h: [tokens, hidden]; weight: [tasks * width, hidden]; bias: [tasks * width, 1];
    vote_weight: [tasks, capsules * dim, width]; vote_bias: [tasks, capsules * dim, 1]
    -> [tasks, capsules * dim, tokens]
    """
    tasks, _, width = vote_weight.shape
    inner = F.gelu(torch.addmm(bias, weight, h.T))
    return torch.baddbmm(vote_bias, vote_weight, inner.view(tasks, width, -1))


def squash(s: Tensor) -> Tensor:
    """v = |s|^2 / (1 + |s|^2) * s / |s|, in a form that is defined at zero. s: [capsules, dim, tokens]"""
    square = (s * s).sum(1, keepdim=True)
    return s * (square.sqrt() / (1 + square))


def route(votes: Tensor, prior: Tensor, iterations: int) -> tuple[Tensor, Tensor]:
    """Dynamic routing. Returns the knowledge capsules s before the squash, and the coupling c.

    The softmax is over tasks, so s does not grow with their number. The logits b start at `prior`. Gradients flow
    through the last iteration only.

    votes: [tasks, capsules, dim, tokens]; prior: [tasks] -> [capsules, dim, tokens], [tasks, capsules, 1, tokens]
    """
    tasks, capsules, _, tokens = votes.shape
    prior = prior.view(tasks, 1, 1, 1)
    agreement = votes.new_zeros(tasks, capsules, 1, tokens)
    with torch.no_grad():
        for _ in range(iterations - 1 if tasks > 1 else 0):
            v = squash(((prior + agreement).softmax(0) * votes).sum(0))
            agreement = agreement + (votes * v).sum(2, keepdim=True)
    coupling = (prior + agreement).softmax(0)
    return (coupling * votes).sum(0), coupling
