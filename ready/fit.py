"""One stage of learning, which goes on from its last checkpoint."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional as F

from bertcl.core.settings import Settings
from bertcl.encoders import trunk
from bertcl.encoders.backbone import Backbone
from bertcl.method.adapter import Weights
from bertcl.method.pointers import untrained_head
from bertcl.training.precision import for_training
from ready import losses
from ready.meanings import Meanings
from ready.reviews import Review
from ready.rows import batches
from ready.vectors import solved

_BATCHES_A_STEP = 2
_WARMUP = 0.04
_LAST_RATE = 0.1  # of the highest. The average of the weights does the rest of the settling.
_HEAD_RATE = 2
_WEIGHT_DECAY = 0.05
_AVERAGED = 0.12  # The weights that come out are a running mean over about this share of the steps.
_CHECKPOINT = 100  # steps


@dataclass(frozen=True)
class Stage:
    name: str
    rate: float
    passes: dict[str, float]
    """How often it sees each source."""


def untrained(backbone: Backbone, layers: int, rank: int) -> Weights:
    generator, hidden = torch.Generator().manual_seed(0), backbone.encoder.hidden
    heads = {
        name: {"head_weight": torch.zeros(len(labels), hidden), "head_bias": torch.zeros(len(labels))}
        for name, labels in losses.HEADS.items()
    }
    heads["opinions"] = untrained_head(hidden)
    joined = {key: torch.cat([head[key] for head in heads.values()]) for key in ("head_weight", "head_bias")}
    return trunk.untrained(backbone.encoder, layers, rank, generator) | joined


def fit(
    backbone: Backbone, start: Weights, reviews: Sequence[Review], rate: float, meanings: Meanings, checkpoint: Path
) -> Weights:
    meanings.learn(text for review in reviews for mark in review.marks for text in mark.meaning)
    work = batches(reviews, backbone.tokenizer, random.Random(0))
    steps, began = len(work) // _BATCHES_A_STEP, time.monotonic()
    if checkpoint.exists():
        state = torch.load(checkpoint)
    else:
        start = solved(backbone, start, reviews, meanings)
        state = {"step": 0, "weights": start, "mean": start}
    weights = {name: value.clone().requires_grad_() for name, value in state["weights"].items()}
    mean = {name: value.clone() for name, value in state["mean"].items()}
    heads, rest = ([t for name, t in weights.items() if name.startswith("head") == each] for each in (True, False))
    groups = [{"params": rest, "weight_decay": _WEIGHT_DECAY}, {"params": heads, "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    if "optimizer" in state:
        optimizer.load_state_dict(state["optimizer"])
    encoder, total = trunk.beside(for_training(backbone.encoder, Settings()), weights), 0.0
    for step in range(state["step"] + 1, steps + 1):
        for rows in work[(step - 1) * _BATCHES_A_STEP : step * _BATCHES_A_STEP]:
            states = encoder(batch := encoder.batch([row.encoding for row in rows]))[batch.tokens].float()
            loss = losses.loss(F.linear(states, weights["head_weight"], weights["head_bias"]), rows, meanings)
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        share = min(step / (_WARMUP * steps), 1 - (1 - _LAST_RATE) * step / steps)
        for group, factor in zip(optimizer.param_groups, (1, _HEAD_RATE), strict=True):
            group["lr"] = rate * share * factor
        optimizer.step()
        optimizer.zero_grad()
        for name, value in weights.items():
            mean[name].lerp_(value.detach(), min(1, 1 / (_AVERAGED * step)))
        if step % _CHECKPOINT == 0:
            saved = {name: value.detach() for name, value in weights.items()}
            state = {"step": step, "weights": saved, "mean": mean, "optimizer": optimizer.state_dict()}
            torch.save(state, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            seconds = time.monotonic() - began
            print(f"step {step} of {steps}: loss {total / _CHECKPOINT:.1f}, {seconds:.0f} s", flush=True)
            total = 0.0
    mean = solved(backbone, mean, reviews, meanings)
    checkpoint.unlink(missing_ok=True)
    return mean
