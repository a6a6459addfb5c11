"""Every choice that shapes a model or its training."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from pydantic import ValidationError as Invalid

from bertcl.core.errors import BertclError

GUARD_MARGIN = 2.0
"""The points of accuracy that a guard's rows may lose, unless another margin is given."""
PRUNE_KEEPS = 10

_SHAPE = (
    "preset",
    "encoder",
    "start",
    "recipe",
    "layout",
    "max_tokens",
    "adapted_layers",
    "capsule_width",
    "capsule_dim",
    "knowledge_capsules",
    "knowledge_dim",
    "routing_iterations",
    "coupling",
    "squash_tasks",
    "bypass",
    "units",
)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The choices in which the authors' code differs from ours. docs/method.md compares the two."""

    bert_start: bool
    """Weights start as BERT's do, and not so that an adapter changes nothing."""
    wide_layers: bool
    """The masked layers have a ReLU after each, and not a GELU after the first."""
    bert_adam: bool
    pooler: bool
    """The head reads through the encoder's frozen pooler."""
    label_offsets: bool
    dev_penalty: bool
    """The masks' penalty counts in the choice of the best epoch."""


RECIPES = {
    "ours": Recipe(
        bert_start=False, wide_layers=False, bert_adam=False, pooler=False, label_offsets=True, dev_penalty=False
    ),
    "authors": Recipe(
        bert_start=True, wide_layers=True, bert_adam=True, pooler=True, label_offsets=False, dev_penalty=True
    ),
}


class Settings(BaseModel):
    """A model keeps all of these in its folder, so a later change to a preset never alters it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    preset: str = "fast"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    start: Literal["ready", "nothing"] = "nothing"
    """Whether the model has the ready model's trunk and heads to start from."""
    recipe: Literal["ours", "authors"] = "ours"
    """The name of one of `RECIPES`."""
    layout: Literal["cls", "pair", "prompt", "span"] = "pair"
    """How a row is shown to the encoder and read out. See `bertcl.runtime.tokens`."""
    max_tokens: int = Field(default=128, ge=32)
    adapted_layers: PositiveInt | None = 4
    """How many of the upper layers get adapters. None is all of them."""

    # Knowledge sharing module
    capsule_width: NonNegativeInt = 32
    """Hidden units of a task capsule. Zero leaves the module out."""
    capsule_dim: PositiveInt = 32
    knowledge_capsules: PositiveInt = 3
    knowledge_dim: PositiveInt = 16
    routing_iterations: NonNegativeInt = 3
    """Zero gives uniform coupling."""
    coupling: Literal["token", "sentence"] = "token"
    """What has a vote, and so a coupling, of its own."""
    squash_tasks: bool = False
    """Whether each number of the task capsules is squashed across the tasks before the vote."""
    neighbours: NonNegativeInt | None = 2
    """How many earlier capsules a task routes among. None is all of them."""
    bypass: bool = True
    """Whether shared knowledge joins the skip connection, or passes through the masked layers only."""

    # Task specific module
    units: NonNegativeInt = 32
    """The size of the pool at the start. Zero leaves the module out."""
    free_units: NonNegativeInt = 32
    """The pool is topped up before each task, so that this many units are free."""
    lenders: NonNegativeInt | None = 3
    """How many earlier tasks' units a task may read. None is all. With a warm start, polarity reads only its own."""
    s_max: float = Field(default=400, ge=1)
    anneal_from: PositiveFloat | None = 20
    """The scale of the masks at the start of each epoch. None is 1 / s_max."""
    sparsity: NonNegativeFloat = 0.0005

    # Transfer
    warm_start: bool = True
    """Start from the latest like task, and keep unlike tasks apart. Without it, start at random and share with all."""
    candidates: PositiveInt = 20
    """How many of the nearest earlier domains a new one is compared with, and so can improve."""
    coupled_rate: NonNegativeFloat = 1.0
    """An old capsule's update is scaled by its coupling times this."""
    consolidation: NonNegativeFloat = 1.0
    """How far like tasks' capsules move towards a new one. One keeps each at a running mean; zero is off."""
    caution: NonNegativeFloat = 0.0
    """A new task keeps half of what it learned if its parent got this many of its rows wrong. Zero keeps it all.

    For opinions, that is four times as many reviews.
    """

    # Training
    epochs: PositiveInt = 3
    """Passes over a domain of `large_domain` rows or more. Learning in two stages adds one."""
    small_epochs: PositiveInt = 4
    large_domain: PositiveInt = 1000
    min_steps: NonNegativeInt = 40
    """A very small domain gets more epochs, until it has had this many steps."""
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 2e-3
    unit_rate: PositiveFloat = 0.25
    """The learning rate of all but the capsules' first layer and the projection, as a multiple of `learning_rate`."""
    mask_rate: PositiveFloat = 0.02
    warmup: float = Field(default=0.1, ge=0, le=1)
    label_smoothing: float = Field(default=0.05, ge=0, lt=1)
    prior_weight: float = Field(default=0.75, gt=0, le=1)
    """How much of the training rows' balance of labels is kept in the answers. Less favours the rare labels."""
    weight_decay: NonNegativeFloat = 0.2
    """Each task starts from the last, so without this the weights would grow from one domain to the next."""
    dropout: float = Field(default=0.0, ge=0, lt=1)
    """At each site, in training."""
    contrasts: float = Field(default=0.0, ge=0, le=1)
    """The share of rows that are also learned joined to a text with another label, so that the aspect must be read."""
    best_epoch: bool = False
    """Keep the epoch with the lowest loss on the held-out rows, and not the last one."""
    update_epochs: PositiveInt = 5
    extract_epochs: PositiveInt = 4
    mixed_precision: bool = True
    """Train in bfloat16 or int8 where the device has instructions for it."""
    ewc_strength: NonNegativeFloat = 1.0
    """For the benchmark's EWC baseline only."""

    @model_validator(mode="after")
    def _has_an_adapter(self) -> Self:
        if not (self.capsule_width or self.units):
            raise ValueError("capsule_width and units cannot both be 0")
        return self

    @property
    def follows(self) -> Recipe:
        return RECIPES[self.recipe]

    def change(self, **changes: Any) -> Self:
        """A checked copy. `epochs` alone holds whatever the size of the domain."""
        if "epochs" in changes and "small_epochs" not in changes:
            changes = dict.fromkeys(("small_epochs", "update_epochs"), changes["epochs"]) | {"min_steps": 0} | changes
        try:
            return self.model_validate(self.model_dump() | changes)
        except Invalid as error:
            problem = error.errors()[0]
            if not problem["loc"]:
                raise BertclError(f"{problem['ctx']['error']}. Give one of them a size.") from None
            name = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields)
                raise BertclError(f"There is no setting {name!r}. The settings are: {known}.") from None
            raise BertclError(f"The setting {name} cannot be {problem['input']!r}. {problem['msg']}.") from None

    def for_one_domain(self, **changes: Any) -> Self:
        """Like `change`, but the shape of the network is the same for all the domains of a model."""
        changed = self.change(**changes)
        for name in _SHAPE:
            if getattr(changed, name) != getattr(self, name):
                raise BertclError(
                    f"This model was made with {name} {getattr(self, name)!r}, which cannot change. "
                    f"Leave that out, or use a new folder for a model with {name} {getattr(changed, name)!r}."
                )
        return changed
