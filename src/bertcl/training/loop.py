"""The one training loop. B-CL, its ablations and the baselines differ only in the student that they hand it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from bertcl.errors import DataError
from bertcl.nn.adapter import Weights
from bertcl.nn.batch import Batch, Row, chunks, pack
from bertcl.nn.encoder import Encoder
from bertcl.nn.network import Network, frozen_depth
from bertcl.settings import Settings
from bertcl.training.precision import for_training

Progress = Callable[[int, int], None]

_CACHE_BYTES = 256_000_000
_FULL_RATE = {"capsule_weight", "capsule_bias", "project"}
# A capsule is a product of four matrices, and decaying the two in the middle as well would shrink it twice as fast.
_DECAYED = {*_FULL_RATE, "down", "down_bias", "up", "up_bias", "norm_weight", "norm_bias"}


class Lesson(Protocol):
    """Rows, and what should be answered for them."""

    @property
    def rows(self) -> Sequence[Row]: ...

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor: ...


class Student:
    """What trains. This one is a plain set of weights with no protection; subclasses add theirs in the hooks."""

    def __init__(self, parameters: Weights, settings: Settings, device: torch.device) -> None:
        self.settings = settings
        self.parameters = {name: value.to(device, copy=True).requires_grad_() for name, value in parameters.items()}

    def rate(self, name: str) -> float:
        """The learning rate of a parameter."""
        return self.settings.learning_rate * (1 if name in _FULL_RATE else self.settings.unit_rate)

    def weights(self, batch: int = 1, batches: int = 1) -> Weights:
        """The network's weights at this batch of an epoch. By default, as they are when predicting."""
        return dict(self.parameters)

    def penalty(self, weights: Weights) -> Tensor | float:
        return 0.0

    def step(self, optimiser: torch.optim.Optimizer, couplings: list[Tensor]) -> None:
        optimiser.step()


@dataclass(frozen=True)
class Course:
    """How one lesson is taught."""

    epochs: int
    generator: torch.Generator
    progress: Progress | None = None
    check: Lesson | None = None
    """With it, the epoch with the lowest loss on these rows is kept."""


def epochs_for(rows: int, settings: Settings) -> int:
    epochs = settings.epochs if rows >= settings.large_domain else settings.small_epochs
    return max(epochs, math.ceil(settings.min_steps / math.ceil(rows / settings.batch_size)))


def fit(student: Student, encoder: Encoder, lesson: Lesson, course: Course) -> None:
    """Train the student's parameters in place. Within an epoch, nothing waits for the device."""
    settings, rows = student.settings, lesson.rows
    encoder, dtype = for_training(encoder, settings)
    lower = LowerLayers(encoder, rows, settings, dtype, reused=course.epochs > 1)
    batches = math.ceil(len(rows) / settings.batch_size)
    steps = course.epochs * batches
    optimiser = _optimiser(student)
    rise = max(1.0, settings.warmup * steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / rise, (steps - step) / max(1.0, steps - rise), 1.0)
    )
    best: tuple[float, Weights] = (math.inf, {})
    for epoch in range(course.epochs):
        total = torch.zeros((), device=encoder.device)
        order = torch.randperm(len(rows), generator=course.generator).tensor_split(batches)
        for number, indices in enumerate(order, 1):
            picked = indices.tolist()
            batch = pack([rows[index] for index in picked], encoder.device)
            weights = student.weights(number, batches)
            output = Network(encoder, weights, settings, dtype)(batch, lower(batch, picked))
            loss = lesson.loss(output.logits, picked) + student.penalty(weights)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(student.parameters.values(), 1.0)
            student.step(optimiser, output.couplings)
            schedule.step()
            total += loss.detach()
            if course.progress:
                course.progress(epoch * batches + number, steps)
        _require_finite(total, student, epoch)
        if course.check and (checked := _loss(student, encoder, course.check)) < best[0]:
            best = checked, {name: value.detach().clone() for name, value in student.parameters.items()}
    for name, value in best[1].items():
        student.parameters[name].detach().copy_(value)


class LowerLayers:
    """The output of the layers without adapters. It is computed once for each row, as far as a bounded cache goes."""

    def __init__(
        self, encoder: Encoder, rows: Sequence[Row], settings: Settings, dtype: torch.dtype, *, reused: bool
    ) -> None:
        self.encoder, self.rows, self.dtype = encoder, rows, dtype
        self.depth = frozen_depth(encoder, settings)
        self.room = _CACHE_BYTES // (encoder.hidden * dtype.itemsize) if reused and self.depth else 0
        self.room = min(self.room, sum(len(row.ids) for row in rows))
        # One block, since many small ones among the steps' temporaries would fragment the heap.
        self.block = torch.empty(self.room, encoder.hidden, dtype=dtype, device=encoder.device)
        self.cached: dict[int, Tensor] = {}

    def __call__(self, batch: Batch, picked: Sequence[int]) -> Tensor:
        if not self.cached and not self.room:
            return self.encoder.lower(batch, self.depth, self.dtype)
        found = {index: self.cached[index] for index in picked if index in self.cached}
        if missing := [index for index in picked if index not in found]:
            part = batch if not found else pack([self.rows[index] for index in missing], self.encoder.device)
            lengths = [len(self.rows[index].ids) for index in missing]
            states = self.encoder.lower(part, self.depth, self.dtype)[part.tokens]
            if len(states) <= self.room:
                self.room -= len(states)
                states = self.block.narrow(0, self.room, len(states)).copy_(states)
                self.cached |= zip(missing, states.split(lengths), strict=True)
            found |= zip(missing, states.split(lengths), strict=True)
        tokens = torch.cat([found[index] for index in picked])
        return tokens.new_zeros(batch.ids.numel(), self.encoder.hidden).index_copy_(0, batch.tokens, tokens)


def _optimiser(student: Student) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in student.parameters.items():
        decay = student.settings.weight_decay * (name in _DECAYED)
        groups.setdefault((student.rate(name), decay), []).append(parameter)
    options = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    return torch.optim.AdamW(options, fused=True)


def _require_finite(loss: Tensor, student: Student, epoch: int) -> None:
    # Weights are saved in half precision, so they must be finite there too.
    if not (loss.isfinite() and all(value.half().isfinite().all() for value in student.parameters.values())):
        raise DataError(
            f"The loss was not finite in epoch {epoch + 1}, so nothing was saved. Try a lower learning rate, such as "
            f"--set learning_rate={min(1e-3, student.settings.learning_rate / 10):g}."
        )


@torch.no_grad()
def _loss(student: Student, encoder: Encoder, lesson: Lesson) -> float:
    network, numbers = Network(encoder, student.weights(), student.settings), range(len(lesson.rows))
    total = 0.0
    for part in chunks(lesson.rows):
        logits = network(pack(lesson.rows[part], encoder.device)).logits
        total += float(lesson.loss(logits, numbers[part])) * len(numbers[part])
    return total / len(numbers)
