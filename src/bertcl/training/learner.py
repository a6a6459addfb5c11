"""A new B-CL task while it trains: its own capsule and units, and what it borrows from earlier tasks."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import cycle, repeat

import torch
from torch import Tensor

from bertcl.core.settings import Settings
from bertcl.method.adapter import CAPSULE, UNITS, VECTORS, Weights, drop_masked, joined
from bertcl.method.masks import EMBEDDING_LIMIT, anneal, claimed_share, task_mask
from bertcl.store.memory import Memory, Task
from bertcl.store.part import Part
from bertcl.training.initial import Initial
from bertcl.training.loop import Learner
from bertcl.training.plan import Plan

# Where a warm start puts the embedding of a mask: decided, but near enough to zero for one task to change its mind.
_INHERITED_UNIT = 0.5
_FRESH_UNIT = 0.2
_OUTPUT = 1.0
# Units that learn alone take long steps, which must begin gently.
_PROTECTING_WARMUP = 0.3

SHARED = (*CAPSULE, "project", *VECTORS)
"""What later tasks start from. Of these, they move only the capsule."""
PROTECTED = (*UNITS, "unit_embedding", "output_embedding")
"""What no later task starts from or moves."""


class CapsuleLearner(Learner):
    """Protected weights are constants here and not parameters, so no optimiser can move them."""

    def __init__(
        self, memory: Memory, plan: Plan, head: Weights, initial: Initial, settings: Settings, device: torch.device
    ) -> None:
        self.memory, self.plan, self.settings = memory, plan, settings
        self.constants: Weights = {}
        parameters = initial.vectors()
        if plan.parent:
            inherited = memory.weights(plan.parent)
            parameters = {name: inherited.get(name, parameters[name]) for name in VECTORS}
        if settings.capsule_width:
            parameters |= self._capsules(initial)
        if settings.units:
            parameters |= self._units(initial)
        super().__init__(parameters | head, settings, device)
        self.constants = {name: value.to(device) for name, value in self.constants.items()}
        self.start = {name: value.detach().clone() for name, value in self.parameters.items() if settings.warm_start}
        self.unit_rate = settings.unit_rate
        self.put_back: Iterator[Weights] = repeat({})
        freedom = torch.tensor(plan.freedom or [1.0] * len(plan.neighbours), device=device)
        self.rates = settings.coupled_rate * freedom
        self.coupling = torch.full((1 + len(plan.neighbours),), 1 / (1 + len(plan.neighbours)), device=device)

    def _capsules(self, initial: Initial) -> Weights:
        parent, neighbours = self.plan.parent, self.plan.neighbours
        capsule = (
            self.memory.tensors(parent.key("capsule")) if parent and parent.route else initial.capsule(self.settings)
        )
        old = [self.memory.tensors(f"capsule/{task}") for task in neighbours]
        parameters = {name: torch.stack([each[name] for each in (capsule, *old)], 1) for name in CAPSULE}
        uniform = torch.zeros(initial.sites, 1 + len(neighbours))
        if self.settings.routing_iterations:
            parameters["prior"] = uniform if self.plan.prior is None else uniform + self.plan.prior
        else:
            self.constants["prior"] = uniform
        return parameters | {"project": capsule["project"]}

    def _units(self, initial: Initial) -> Weights:
        """The parameters of the masked layers. Fresh units come first, and then the lenders'. The constants are:

        lent_down, lent_down_bias, lent_up   the lenders' units
        readable       [sites, units]        fresh, or claimed by their lender
        free_units     [sites, units]        fresh
        free_outputs   [sites, hidden]       used by no earlier task
        spare_outputs  [sites, spares]       the numbers of those, and then others to fill each site's row
        """
        settings, parent = self.settings, self.plan.parent if self.plan.parent and self.plan.parent.lenders else None
        blocks = [self.memory.tensors(f"units/{task}") for task in self.plan.lenders]
        count = max(settings.free_units, settings.units - sum(block["claimed"].shape[1] for block in blocks))
        parameters = initial.units(count)
        if parent and self.plan.resumes:
            parameters = {name: self.memory.tensors(parent.key("units"))[name] for name in UNITS}
            count = parameters["down"].shape[1]
        elif parent:  # It starts with its parent's answers.
            parameters["up"].zero_()
        fresh = torch.ones(initial.sites, count, dtype=torch.bool)
        readable = torch.cat([fresh, *(block["claimed"] for block in blocks)], 1)
        free_outputs = torch.ones(initial.sites, initial.hidden, dtype=torch.bool)
        for task in (task for task in self.memory.tasks.values() if task.lenders and free_outputs.any()):
            free_outputs &= ~self.memory.parts[task.key("own")].tensors["output_mask"]
        free_units = torch.cat([fresh, torch.zeros_like(readable[:, count:])], 1)
        self.constants |= {"readable": readable, "free_units": free_units, "free_outputs": free_outputs}
        if blocks:
            self.constants |= {f"lent_{name}": torch.cat([block[name] for block in blocks], 1) for name in UNITS}
            if free_outputs.any():  # A weight of the second layer is frozen only if both of its ends are used.
                spares = int(free_outputs.sum(1).max())
                self.constants["spare_outputs"] = free_outputs.byte().argsort(descending=True, stable=True)[:, :spares]
                parameters["spare_up"] = torch.zeros(initial.sites, readable.shape[1] - count, spares)

        if not settings.warm_start:
            units, outputs = initial.embedding(readable.shape[1]), initial.embedding(initial.hidden)
        else:
            reads = {n: torch.from_numpy(mask) for n, mask in self.memory.unit_masks(parent).items()} if parent else {}
            writes = self.memory.tensors(parent.key("own"))["output_mask"] if parent else torch.ones_like(free_outputs)
            lent = [torch.where(reads[task], _INHERITED_UNIT, -_INHERITED_UNIT) for task in self.plan.lenders]
            own = fresh * _FRESH_UNIT
            if parent and self.plan.resumes:
                own = torch.where(reads[parent.id], _INHERITED_UNIT, -_INHERITED_UNIT)
            units = torch.cat([own, *lent], 1)
            outputs = torch.where(writes, _OUTPUT, -_OUTPUT)
        return parameters | {"unit_embedding": units, "output_embedding": outputs}

    def rate(self, name: str) -> float:
        if name in UNITS:
            return self.settings.learning_rate * self.unit_rate
        return self.settings.mask_rate if name.endswith("embedding") or name == "prior" else super().rate(name)

    def weights(self, batch: int = 1, batches: int = 1) -> Weights:
        w = self.constants | self.parameters
        if "spare_up" in w:
            w["spare_up"] = w["spare_up"] * w["free_outputs"].gather(1, w["spare_outputs"]).unsqueeze(1)
        if self.settings.units:
            scale = anneal(batch, batches, self.settings.s_max, self.settings.anneal_from)
            gain = self.settings.s_max if self.settings.follows.bert_adam else 1.0
            w["unit_mask"] = task_mask(w["unit_embedding"], scale, gain) * w["readable"]
            w["output_mask"] = task_mask(w["output_embedding"], scale, gain)
        return w

    def freeze(self, names: Collection[str]) -> None:
        """From now on, all but these learn."""
        for name, value in self.parameters.items():
            value.requires_grad_(name not in names)

    def protect(self, rate: float) -> None:
        """From now on only the units learn, and on every other batch the capsules are put back as they started.

        The units start afresh, with the features of the task's capsule, which has just learned what to look for.
        """
        self.freeze([name for name in self.parameters if name not in PROTECTED])
        self.put_back, self.unit_rate = cycle([{name: self.start[name] for name in CAPSULE}, {}]), rate
        self.settings = self.settings.change(warmup=_PROTECTING_WARMUP)
        for name in PROTECTED:
            self.parameters[name].detach().copy_(self.start[name])
        count = min(self.parameters["down"].shape[1], self.settings.capsule_width)
        for units, capsule in (("down", "capsule_weight"), ("down_bias", "capsule_bias")):
            self.parameters[units].detach()[:, :count] = self.parameters[capsule][:, 0, :count]

    def batch_weights(self, batch: int, batches: int) -> Weights:
        return self.weights(batch, batches) | next(self.put_back)

    def shrink(self, kept: float) -> None:
        """Go back towards the start, until the weights have `kept` of what they learned."""
        for name, value in self.start.items() if kept < 1 else ():
            self.parameters[name].detach().lerp_(value, 1 - kept)

    def shrunk(self, kept: float) -> Weights:
        """The weights as `shrink` would leave them."""
        trial = copy(self)
        trial.parameters = {name: value.detach().clone() for name, value in self.parameters.items()}
        trial.shrink(kept)
        return trial.weights()

    def penalty(self, weights: Weights) -> Tensor | float:
        if not self.settings.units:
            return 0.0
        masks, free = (weights["unit_mask"], weights["output_mask"]), (weights["free_units"], weights["free_outputs"])
        # A warm start inherits its parent's outputs, so leaving some of them free would save nothing.
        layers = 1 if self.settings.warm_start else 2
        return self.settings.sparsity * claimed_share(masks[:layers], free[:layers])

    @torch.no_grad()
    def step(self, optimiser: torch.optim.Optimizer, couplings: list[Tensor]) -> None:
        """Adam makes every step about the same size, so an old capsule's step is scaled, and not its gradient."""
        old = [self.parameters[name][:, 1:] for name in CAPSULE] if self.plan.neighbours else []
        before = [weight.clone() for weight in old]
        optimiser.step()
        if old:
            coupling = torch.stack([site.mean((1, 2, 3), dtype=torch.float32) for site in couplings])  # [sites, tasks]
            self.coupling.lerp_(coupling.mean(0), 0.1)
            share = coupling[:, 1:] * self.rates
            for weight, start in zip(old, before, strict=True):
                weight.copy_(start.lerp_(weight, share.view(*share.shape, *[1] * (weight.ndim - 2))))
        if self.settings.units:
            self.parameters["unit_embedding"].clamp_(-EMBEDDING_LIMIT, EMBEDDING_LIMIT)
            self.parameters["output_embedding"].clamp_(-EMBEDDING_LIMIT, EMBEDDING_LIMIT)

    @torch.no_grad()
    def finish(self, labels: Sequence[str], offsets: Tensor, rows: float, shares: bool = True) -> tuple[Memory, Task]:
        """The memory with this task in it, and if it `shares`, with the old capsules as training left them."""
        number, plan, settings = self.memory.next_id, self.plan, self.settings
        w = {name: value.cpu() for name, value in joined(self.weights()).items()}
        own, vectors = ({name: w[name] for name in names} for names in (("head_weight", "head_bias"), VECTORS))
        route = (number, *plan.neighbours) if settings.capsule_width else ()
        parts = {}
        for place, owner in enumerate(route if shares and self.rates.any() else route[:1]):
            rest = self.memory.tensors(f"capsule/{owner}") if place else vectors | {"project": w["project"]}
            parts[f"capsule/{owner}"] = Part.of(rest | {name: w[name][:, place] for name in CAPSULE})
        own |= {"prior": w["prior"]} if route else vectors
        if settings.units:
            mask, fresh = w["unit_mask"] > 0.5, self.parameters["down"].shape[1]
            claimed = mask[:, :fresh]
            block = drop_masked({name: w[name][:, :fresh] for name in UNITS} | {"claimed": claimed}, claimed)
            parts[f"units/{number}"] = Part.of(block)
            own["unit_mask"] = torch.cat([block["claimed"], mask[:, fresh:]], 1)
            own["output_mask"] = w["output_mask"] > 0.5
            parts |= self._taken_spares(w, own["output_mask"] & w["free_outputs"])
        task = Task(
            id=number,
            labels=tuple(labels),
            offsets=tuple(offsets.tolist()),
            route=route,
            coupling=tuple(self.coupling.tolist()[: len(route)]),
            lenders=(number, *plan.lenders) if settings.units else (),
            evidence=rows,
        )
        return self.memory.with_parts(parts | {task.key("own"): Part.of(own)}).with_task(task), task

    def _taken_spares(self, w: Weights, taken: Tensor) -> dict[str, Part]:
        """The lenders' units, with their weights to the outputs that this task is the first to use."""
        if "spare_up" not in w or not taken.any():
            return {}
        parts, start = {}, 0
        for task in self.plan.lenders:
            block = self.memory.tensors(f"units/{task}")
            trained = w["lent_up"].narrow(1, start, block["up"].shape[1])
            parts[f"units/{task}"] = Part.of(block | {"up": torch.where(taken.unsqueeze(1), trained, block["up"])})
            start += trained.shape[1]
        return parts
