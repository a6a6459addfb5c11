"""Do a model's capsules count, and does routing choose among them?

python benchmarks/routing.py MODEL DATA [--rows 100]

MODEL is one that `bertcl bench` leaves under its --out, and DATA is the folder that it learned. Each domain that has
several capsules to choose from answers its dev rows, as it is and with the capsules' projection zeroed.
"""

import argparse
from pathlib import Path
from statistics import fmean

import torch

from bertcl.bench.suite import open_suite
from bertcl.encoders.backbone import load_backbone
from bertcl.method.network import Network
from bertcl.store import Folder


@torch.no_grad()
def main(model, data, rows):
    snapshot, suite = Folder(model).load(), open_suite(data)
    memory, settings = snapshot.memory, snapshot.stamp.settings
    backbone, changed, largest, uniform = load_backbone(settings), [], [], []
    for name, domain in snapshot.domains.items():
        if len((task := memory.tasks[domain.task]).route) < 2:
            continue
        batch = backbone.encoder.batch(backbone.tokenizer.rows(suite.splits(name).dev[:rows]))
        weights, offsets = memory.weights(task), torch.tensor(task.offsets)
        whole, zeroed = (
            Network(backbone.encoder, weights | {"project": share * weights["project"]}, settings)(batch)
            for share in (1, 0)
        )
        changed += ((whole.logits + offsets).argmax(1) != (zeroed.logits + offsets).argmax(1)).tolist()
        # The last layer may run on only the tokens that are read.
        sites = torch.stack([site for site in whole.couplings if site.shape == whole.couplings[0].shape])
        largest.append(float(sites[..., batch.tokens].amax(1).mean()))
        uniform.append(1 / len(task.route))
    print(f"Zeroing the capsules changes {sum(changed)} of {len(changed)} answers, in {len(largest)} domains.")
    print(f"The largest coupling is, on average, {fmean(largest):.2f}. Uniform is {fmean(uniform):.2f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=100)
    main(**vars(parser.parse_args()))
