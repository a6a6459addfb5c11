"""The knowledge sharing module: task capsules, their votes, and routing to the knowledge capsules.

Tokens are the last axis throughout. Every sum here is over a short axis, and vectorises only across tokens.
"""

import torch
from torch import Tensor
from torch.nn import functional as F


def task_capsules(h: Tensor, weight: Tensor, bias: Tensor, out_weight: Tensor, out_bias: Tensor) -> Tensor:
    """p_i = MLP_i(h) for every task capsule i, in two products.

    h: [tokens, hidden]; weight: [tasks * width, hidden]; bias: [tasks * width, 1];
    out_weight: [tasks, outputs, width]; out_bias: [tasks, outputs, 1] -> [tasks, outputs, tokens]
    """
    tasks, _, width = out_weight.shape
    inner = F.gelu(torch.addmm(bias, weight, h.T))
    return torch.baddbmm(out_bias, out_weight, inner.view(tasks, width, -1))


def squash(s: Tensor, square: Tensor) -> Tensor:
    """v = |s|^2 / (1 + |s|^2) * s / |s|, given |s|^2, in a form that has a gradient at zero."""
    return s * ((square + 1e-16).sqrt() / (1 + square))


def route(votes: Tensor, prior: Tensor, iterations: int, sentences: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Dynamic routing. Returns the knowledge capsules s before the squash, and the coupling c.

    The softmax is over tasks, so s does not grow with their number. The logits b start at `prior`. Gradients flow
    through the last iteration only. With `sentences`, a vote is one vector for all of a sentence's tokens, so they
    have one coupling.

    votes: [tasks, capsules, dim, tokens]; prior: [tasks] -> [capsules, dim, tokens], [tasks, capsules, 1, tokens]
    """
    tasks, capsules, _, tokens = votes.shape
    prior = prior.view(tasks, 1, 1, 1)
    agreement = votes.new_zeros(tasks, capsules, 1, tokens)
    with torch.no_grad():
        for _ in range(iterations - 1 if tasks > 1 else 0):
            s = ((prior + agreement).softmax(0) * votes).sum(0)
            agreement = agreement + _dot(votes, squash(s, _dot(s, s, sentences)), sentences)
    coupling = (prior + agreement).softmax(0)
    return (coupling * votes).sum(0), coupling


def _dot(a: Tensor, b: Tensor, sentences: Tensor | None) -> Tensor:
    """a, b: [..., dim, tokens]; sentences: [bins, width, width], 1 for two tokens of a sentence -> [..., 1, tokens]"""
    each = (a * b).sum(-2, keepdim=True)
    if sentences is None:
        return each
    by_bin = each.reshape(-1, sentences.shape[0], sentences.shape[2]).transpose(0, 1)
    return (by_bin @ sentences.mT).expand_as(by_bin).transpose(0, 1).reshape(each.shape)
