"""What the masks of `paper` do over the 19 tasks, in the first order, with a pool of units that is not topped up.

    python benchmarks/masks.py DATA/asc19 [--encoder NAME] [--layers N] [--units N]

`--layers` keeps only the encoder's lowest layers, which makes a run short.
"""

import argparse
import tempfile
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from bertcl.bench.suite import open_suite
from bertcl.core.presets import preset
from bertcl.encoders.backbone import load_backbone
from bertcl.store.memory import Memory
from bertcl.tasks.polarity import POLARITY
from bertcl.training.task import learn_task
from bertcl.training.trainer import Trainer


class Watched(Trainer):
    def fit(self, learner, *arguments):
        """Prints the mean units at a site, and shares of the first masked layer's entries."""
        free, readable = learner.constants["free_units"], learner.constants["readable"]
        embedding = learner.parameters["unit_embedding"]
        before = embedding > 0
        super().fit(learner, *arguments)
        after, sites = embedding > 0, len(embedding)
        shares = (before != after)[readable], after[free], after[readable]
        counts = free.sum() / sites, (free & ~after).sum() / sites
        print(
            *(f"{count:.0f}" for count in counts),
            *(f"{each.float().mean():.1%}" for each in shares),
            sep="\t",
            end="\t",
        )


def main(data, encoder, layers, units):
    with tempfile.TemporaryDirectory() as folder:
        AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
        AutoModel.from_pretrained(encoder, **{"num_hidden_layers": layers} if layers else {}).save_pretrained(folder)
        settings = preset("paper", folder, units=units, free_units=1)
        backbone = load_backbone(settings)
    suite, memory = open_suite(data), Memory()
    print("free", "left", "flipped", "claimed", "on", "rows", "domain", sep="\t")
    for number, name in enumerate(suite.order(1)):
        rows, trainer = suite.splits(name), Watched(backbone, settings, torch.Generator().manual_seed(number))
        memory, *_ = learn_task(trainer, memory, POLARITY, rows.train, [*memory.tasks.values()], rows.dev)
        print(len(rows.train), name, sep="\t", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder", default=preset("paper").encoder)
    parser.add_argument("--layers", type=int)
    parser.add_argument("--units", type=int, default=preset("paper").units)
    main(**vars(parser.parse_args()))
