"""Rebuild the ready model: python -m bertcl.training.ready.build DATA OUT, or `make ready`, which also installs it.

It goes on from the last stage that it finished in OUT. It takes about 45 minutes on one core.
"""

import argparse
import shutil
import time
from pathlib import Path

import safetensors.torch
import torch

from bertcl.core.example import POLARITIES
from bertcl.core.presets import PRESETS
from bertcl.core.settings import Settings
from bertcl.encoders import trunk
from bertcl.encoders.backbone import Backbone, load_backbone
from bertcl.encoders.base import Encoder
from bertcl.method.adapter import Weights
from bertcl.method.words import count_words
from bertcl.ready import DOMAIN
from bertcl.runtime.opinions import OUTPUTS
from bertcl.store import Domain, Folder, Snapshot, Stamp
from bertcl.store.memory import TRUNK, Memory, Task
from bertcl.store.part import Part
from bertcl.training.loop import Learner
from bertcl.training.ready.corpus import HEADS, PRIORS, Corpus, Review, load
from bertcl.training.ready.splices import spliced
from bertcl.training.trainer import Trainer

_RANK = 32
_SHARES = (0.2, 0.1, 0.7)  # of each stage in the weights that are shipped
_OFFSETS = PRIORS + torch.tensor([-0.4, 0, 0])  # Splicing makes complaints commoner than they are.
_RECIPE = {"adapted_layers": None, "batch_size": 12, "warmup": 0.05, "weight_decay": 0.05}
# Each stage's settings, and its passes over each source. The last learns spliced reviews.
_STAGES: list[tuple[dict[str, float], dict[str, float]]] = [
    ({"learning_rate": 1.2e-3}, {"dmaste": 3, "roast": 1, "mams": 1, "named": 0.2}),
    ({"learning_rate": 8e-4, "dropout": 0.1}, {"dmaste": 4, "roast": 0.4, "mams": 0.6, "named": 0.12}),
    ({"learning_rate": 8e-4}, {"dmaste": 2.2, "roast": 0.5, "mams": 0.2, "named": 0.05}),
]


class TrunkLearner(Learner):
    def encoder(self, frozen: Encoder) -> Encoder:
        return trunk.beside(frozen, self.parameters)

    def rate(self, name: str) -> float:
        return self.settings.learning_rate * (2 if name.startswith("head") else 1)

    def decays(self, name: str) -> bool:
        return not name.startswith("head")

    def weights(self, batch: int = 1, batches: int = 1) -> Weights:
        """Its sites have no adapter, and only drop out."""
        weight = self.parameters["head_weight"]
        zeros = weight.new_zeros(sum(name.startswith("up") for name in self.parameters) // 2, weight.shape[1])
        return self.parameters | {"norm_weight": zeros, "norm_bias": zeros}


def build(data: Path, out: Path, scale: float = 1.0, device: str | None = None) -> None:
    """`scale` multiplies the passes. The model goes to OUT/model."""
    settings = PRESETS["fast"]
    backbone = load_backbone(settings, device=device)
    weights: Weights = {}
    stages = []
    sources = load(data, Trainer(backbone, settings, torch.Generator().manual_seed(0)).context)
    out.mkdir(parents=True, exist_ok=True)
    for stage, (changes, passes) in enumerate(_STAGES, 1):
        if not (saved := out / f"stage-{stage}.safetensors").exists():
            recipe = settings.change(**_RECIPE | changes)
            trainer = Trainer(backbone, recipe, torch.Generator().manual_seed(stage), _Clock(stage))
            chance, reviews = trainer.context.chance(), []
            for name, count in passes.items():
                whole, share = divmod(scale * count, 1)
                reviews += sources[name] * int(whole) + chance.sample(sources[name], int(share * len(sources[name])))
            if stage == len(_STAGES):
                reviews = list(spliced(reviews, [*sources["dmaste"], *sources["roast"]], backbone.tokenizer, chance))
            weights = _train(trainer, weights, reviews)
            safetensors.torch.save_file(weights, saved)
        stages.append(weights := safetensors.torch.load_file(saved))
    # Any one stage fits its own products too closely. Their mean does better on new ones.
    weights = {name: torch.stack([each[name] for each in stages], -1) @ torch.tensor(_SHARES) for name in weights}
    _save(backbone, settings, weights, [*sources["dmaste"], *sources["roast"], *sources["mams"]], out / "model")


def _train(trainer: Trainer, start: Weights, reviews: list[Review]) -> Weights:
    corpus, encoder = Corpus.of(reviews, trainer.context), trainer.backbone.encoder
    start = start or trunk.untrained(encoder, _RANK, trainer.generator) | corpus.head(encoder.hidden)
    learner = TrunkLearner(start, trainer.settings, encoder.device)
    trainer.fit(learner, corpus, epochs=1)
    return {name: value.detach().cpu() for name, value in learner.parameters.items()}


def _save(backbone: Backbone, settings: Settings, weights: Weights, reviews: list[Review], path: Path) -> None:
    heads = {name: weights[name].split(HEADS) for name in ("head_weight", "head_bias")}
    memory = Memory().with_parts({TRUNK: Part.of({name: t for name, t in weights.items() if name not in heads})})
    for number, (labels, offsets) in enumerate(
        [(POLARITIES, tuple(_OFFSETS.tolist())), (OUTPUTS, (0.0,) * len(OUTPUTS))]
    ):
        task = Task(id=number, labels=labels, offsets=offsets, route=(), coupling=(), lenders=(), evidence=len(reviews))
        own = Part.of({name: its[1 - number] for name, its in heads.items()})
        memory = memory.with_task(task).with_parts({task.key("own"): own})
    memory = memory.with_parts({"words/0": Part.of({"counts": count_words([each.row.ids for each in reviews])})})
    domain = Domain(name=DOMAIN, tasks={"polarity": 0, "opinions": 1}, family=0, rows=len(reviews), terms=True)
    stamp = Stamp(settings=settings, encoder_revision=backbone.revision, encoder_fingerprint=backbone.fingerprint)
    shutil.rmtree(path, ignore_errors=True)
    with (folder := Folder(path)).writing():
        folder.commit(Snapshot(stamp, {domain.name: domain}, memory), "create")


class _Clock:
    def __init__(self, stage: int) -> None:
        self.stage, self.started = stage, time.monotonic()

    def __call__(self, done: int, steps: int) -> None:
        if done % 50 == 0:
            print(f"stage {self.stage}: step {done} of {steps}, {time.monotonic() - self.started:.0f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds dmaste, roast and mams")
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the passes over the data")
    parser.add_argument("--device")
    build(**vars(parser.parse_args()))
