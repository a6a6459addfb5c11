"""All that has been learned: the tasks, and the parts of the weights that each one reads.

A task brings three parts. Its capsule goes on changing, beside the projection, LayerNorms and bias that it was
trained with. Its units may be read by later tasks but not changed. The rest (masks, head) is its own. A memory is never
changed in place: each change makes a new one, which shares the parts that stayed the same.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from bertcl.store.part import Part

if TYPE_CHECKING:
    import torch

    from bertcl.method.adapter import Weights

Role = Literal["capsule", "units", "own", "words"]
TRUNK = "trunk"


@dataclass(frozen=True, kw_only=True)
class Task:
    id: int
    labels: tuple[str, ...]
    """What each row of its head stands for."""
    offsets: tuple[float, ...]
    """Added to the head's logits: how common each label is, kept apart so that the head can be passed on."""
    temperature: float = 1.0
    route: tuple[int, ...]
    """The tasks whose capsules it routes among, itself first."""
    coupling: tuple[float, ...]
    """The mean coupling to each of them, over its last epoch."""
    lenders: tuple[int, ...]
    """The tasks whose units it may read, itself first."""
    evidence: float
    """The rows behind its capsule: its own, and a share of those of each like task since."""
    pinned: bool = False
    corrected: bool = False
    """It has correction units, which need its features to stay as they are. So it is frozen as a pinned task is."""
    distinct: bool = False
    """It has ways of its own, which like tasks would wear away. So it is frozen too."""
    private: bool = False
    """It is always frozen, since what it reads has been trained on its rows and is for no other task."""

    def key(self, role: Role, owner: int | None = None) -> str:
        """The name under which this task finds a part. A frozen task has names of its own for what it reads."""
        name = f"{role}/{self.id if owner is None else owner}"
        frozen = self.pinned or self.corrected or self.distinct or self.private
        return f"{name}@{self.id}" if frozen and role in ("capsule", "units") else name

    def reads(self) -> list[str]:
        shared = [self.key("capsule", owner) for owner in self.route]
        return [*shared, *(self.key("units", owner) for owner in self.lenders), self.key("own")]

    def live(self) -> Self:
        """The task as it would be if it were not pinned, corrected or distinct."""
        return replace(self, pinned=False, corrected=False, distinct=False)


@dataclass(frozen=True)
class Memory:
    tasks: Mapping[int, Task] = field(default_factory=dict)
    parts: Mapping[str, Part] = field(default_factory=dict)
    next_id: int = 0

    def tensors(self, key: str) -> "Weights":
        return {name: t.float() if t.is_floating_point() else t for name, t in self.parts[key].tensors.items()}

    def weights(self, task: Task, device: "torch.device | str" = "cpu") -> "Weights":
        """What the task computes with: exactly its own route and units, however many tasks there are."""
        from bertcl.method.adapter import assembled

        capsules = [self.tensors(task.key("capsule", owner)) for owner in task.route]
        blocks = [self.tensors(task.key("units", owner)) for owner in task.lenders]
        weights = assembled(self.tensors(task.key("own")), capsules, blocks)
        return {name: tensor.float().to(device) for name, tensor in weights.items()}

    def unit_masks(self, task: Task) -> dict[int, np.ndarray]:
        """Which of each lender's units the task uses: [sites, the lender's units]"""
        if not task.lenders:
            return {}
        widths = [self.parts[task.key("units", owner)].arrays["claimed"].shape[1] for owner in task.lenders]
        masks = np.split(self.parts[task.key("own")].arrays["unit_mask"], np.cumsum(widths)[:-1], 1)
        return dict(zip(task.lenders, masks, strict=True))

    def with_parts(self, parts: Mapping[str, Part]) -> Self:
        return replace(self, parts={**self.parts, **parts})

    def with_task(self, task: Task) -> Self:
        next_id = self.next_id if task.private else max(self.next_id, task.id + 1)
        return replace(self, tasks={**self.tasks, task.id: task}, next_id=next_id)

    def with_copy(self, source: Self, task: Task, copy: Task) -> Self:
        """Add `copy`, which finds under its own names all that `task` has in `source`."""
        keys = zip([*copy.reads(), copy.key("words")], [*task.reads(), task.key("words")], strict=True)
        return self.with_task(copy).with_parts({new: source.parts[old] for new, old in keys if old in source.parts})

    def changed(self, old: Task, new: Task) -> Self:
        """With a task that becomes frozen, or ceases to be. A frozen one keeps today's version of what it reads."""
        frozen = {key: self.parts[was] for key, was in zip(new.reads(), old.reads(), strict=True) if "@" in key}
        return self.with_task(new).with_parts(frozen).without([])

    def moved(self, task: int, before: Self) -> bool:
        """Whether a task of an earlier memory now computes with other weights."""
        keys = zip(before.tasks[task].reads(), self.tasks[task].reads(), strict=True)
        return any(before.parts[old] is not self.parts[new] for old, new in keys)

    def without(self, ids: Iterable[int]) -> Self:
        """Forget these tasks, and every part that no other task reads."""
        gone = set(ids)
        tasks = {number: task for number, task in self.tasks.items() if number not in gone}
        read = {key for task in tasks.values() for key in (*task.reads(), *task.live().reads(), task.key("words"))}
        return replace(
            self, tasks=tasks, parts={key: part for key, part in self.parts.items() if key in read or key == TRUNK}
        )
