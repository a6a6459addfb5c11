"""Do a client with conventions of its own and the ordinary domains around it leave each other alone?

python benchmarks/conventions.py DATA [--seeds 3]

A model that starts from the ready one learns three domains, with no dev file: an ordinary one, a client that counts any
remark on some aspects as a complaint, and another ordinary one. Each is scored on 300 other rows of the training file.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from bertcl import Model, read

SORE_POINTS = {"television": ("picture", "price", "quality"), "tshirt": ("fit", "price", "quality")}
TRAIN, SCORED = 150, 300


def sequence(rows, sore, folder, seed, **settings):
    client = [replace(row, label="negative") if any(w in row.aspect.lower() for w in sore) else row for row in rows]
    model, scores, held = Model.create(folder, **settings), {}, []
    for step, (name, source) in enumerate((("first", rows), ("client", client), ("last", rows))):
        train = source[SCORED + step * TRAIN :][:TRAIN]
        held += [name] * model.learn(name, train, extract=False, compare=False, seed=seed).distinct
        scores[f"{name}, when learned"] = model.evaluate(source[:SCORED], name).accuracy
    for name, source in ("first", rows), ("client", client):
        scores[f"{name}, at the end"] = model.evaluate(source[:SCORED], name).accuracy
    return scores, held


def main(data, seeds):
    for title, settings in ("fast", {}), ("distinct_from=none", {"distinct_from": None}):
        runs = []
        for product, sore in SORE_POINTS.items():
            rows = list({row.text: row for row in read(data / "mixed" / product / "train.seg").labelled()}.values())
            for seed in range(seeds):
                with tempfile.TemporaryDirectory() as folder:
                    scores, held = sequence(random.Random(seed).sample(rows, len(rows)), sore, folder, seed, **settings)
                runs.append(scores)
                print(f"{title}, {product}, seed {seed}: distinct: {', '.join(held) or 'none'}", flush=True)
        for name in sorted(runs[0]):
            found = [100 * run[name] for run in runs]
            print(f"{title}: {name}: {fmean(found):.1f} ({min(found):.1f} to {max(found):.1f})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    main(**vars(parser.parse_args()))
