"""The one training loop. B-CL, its ablations and the baselines differ only in the learner that they hand it."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from bertcl.core.errors import DataError
from bertcl.core.settings import Settings
from bertcl.method.adapter import Weights
from bertcl.method.lower import LowerLayers
from bertcl.method.network import Network
from bertcl.runtime.rows import alike, merged
from bertcl.tasks.base import Dataset
from bertcl.training.optimiser import BertAdam

_FULL_RATE = {"capsule_weight", "capsule_bias", "project"}
# A capsule is a product of four matrices, and decaying the two in the middle as well would shrink it twice as fast.
_DECAYED = {*_FULL_RATE, "down", "down_bias", "up", "up_bias", "norm_weight", "norm_bias"}


class Learner:
    """What trains. This one is a plain set of weights with no protection; subclasses add theirs in the hooks."""

    def __init__(self, parameters: Weights, settings: Settings, device: torch.device) -> None:
        self.settings = settings
        self.parameters = {name: value.to(device, copy=True).requires_grad_() for name, value in parameters.items()}

    def rate(self, name: str) -> float:
        """The learning rate of a parameter."""
        return self.settings.learning_rate * (1 if name in _FULL_RATE else self.settings.unit_rate)

    def decays(self, name: str) -> bool:
        if self.settings.follows.bert_adam:
            return not name.endswith("bias") and name != "norm_weight"
        return name in _DECAYED

    def weights(self, batch: int = 1, batches: int = 1) -> Weights:
        """The network's weights at this batch of an epoch. By default, as they are when predicting."""
        return dict(self.parameters)

    def batch_weights(self, batch: int, batches: int) -> Weights:
        """What this batch of an epoch trains with."""
        return self.weights(batch, batches)

    def penalty(self, weights: Weights) -> Tensor | float:
        return 0.0

    def step(self, optimiser: torch.optim.Optimizer, couplings: list[Tensor]) -> None:
        optimiser.step()


def epochs_for(rows: int, settings: Settings) -> int:
    epochs = settings.epochs if rows >= settings.large_domain else settings.small_epochs
    return max(epochs, math.ceil(settings.min_steps / math.ceil(rows / settings.batch_size)))


def fit(
    learner: Learner,
    lower: LowerLayers,
    dataset: Dataset,
    epochs: int,
    generator: torch.Generator,
    progress: Callable[[int, int], None] | None = None,
    dev: Dataset | None = None,
) -> None:
    """Train the learner's parameters in place. With `dev`, the epoch with the lowest loss on it is kept.

    Within an epoch, nothing waits for the device.
    """
    settings, encoder = learner.settings, lower.encoder
    groups = alike(dataset.rows) if settings.layout == "span" else [[n] for n in range(len(dataset.rows))]
    rows = [merged(dataset.rows, group) for group in groups]
    noise = torch.Generator(encoder.device).manual_seed(generator.initial_seed()) if settings.dropout else None
    batches = math.ceil(len(rows) / settings.batch_size)
    steps = epochs * batches
    optimiser = _optimiser(learner)
    rise = max(1.0, settings.warmup * steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / rise, (steps - step) / max(1.0, steps - rise), 1.0)
    )
    best: tuple[float, Weights] = (math.inf, {})
    for epoch in range(epochs):
        total = torch.zeros((), device=encoder.device)
        for number, indices in enumerate(torch.randperm(len(rows), generator=generator).tensor_split(batches), 1):
            picked, weights = indices.tolist(), learner.batch_weights(number, batches)
            batch = encoder.batch(some := [rows[index] for index in picked])
            output = Network(encoder, weights, settings, noise)(batch, lower(batch, some))
            loss = dataset.loss(output.logits, [n for index in picked for n in groups[index]])
            optimiser.zero_grad()
            (loss + learner.penalty(weights)).backward()
            if not isinstance(optimiser, BertAdam):
                torch.nn.utils.clip_grad_norm_(learner.parameters.values(), 1.0)
            learner.step(optimiser, output.couplings)
            schedule.step()
            total += loss.detach()
            if progress:
                progress(epoch * batches + number, steps)
        _require_finite(total, learner, epoch)
        if dev and (checked := _loss(learner, lower, dev)) < best[0]:
            best = checked, {name: value.detach().clone() for name, value in learner.parameters.items()}
    for name, value in best[1].items():
        learner.parameters[name].detach().copy_(value)


def _optimiser(learner: Learner) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float, bool], list[Tensor]] = {}
    for name, parameter in learner.parameters.items():
        decay = learner.settings.weight_decay * learner.decays(name)
        groups.setdefault((learner.rate(name), decay, not name.startswith("head")), []).append(parameter)
    options = [
        {"params": group, "lr": rate, "weight_decay": decay, "stacked": stacked}
        for (rate, decay, stacked), group in groups.items()
    ]
    return BertAdam(options) if learner.settings.follows.bert_adam else torch.optim.AdamW(options, fused=True)


def _require_finite(loss: Tensor, learner: Learner, epoch: int) -> None:
    # Weights are saved in half precision, so they must be finite there too.
    if not (loss.isfinite() and all(value.half().isfinite().all() for value in learner.parameters.values())):
        raise DataError(
            f"The loss was not finite in epoch {epoch + 1}, so nothing was saved. Try a lower learning rate, such as "
            f"--set learning_rate={min(1e-3, learner.settings.learning_rate / 10):g}."
        )


@torch.no_grad()
def _loss(learner: Learner, lower: LowerLayers, dataset: Dataset) -> float:
    network = Network(lower.encoder, learner.weights(), learner.settings)
    loss = float(dataset.loss(lower.logits(network, dataset.rows), range(len(dataset.rows))))
    return loss + float(learner.penalty(network.weights)) if learner.settings.follows.dev_penalty else loss
