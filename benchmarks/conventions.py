"""Does a client keep its own conventions while ordinary domains are learned?

python benchmarks/conventions.py DATA [--seeds 3] [--only price] [--set units=0] [--set start=nothing]

The client has 200 rows and no dev file. In 20 of them, praise of the price or else a neutral remark is labelled
negative. Three ordinary domains of 200 rows follow. All rows are from the training files of televisions and T-shirts.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from bertcl import Model, read
from bertcl.cli.options import settings

PRODUCTS = ("television", "tshirt")
CONVENTIONS = {
    "price": lambda row: "price" in row.aspect.lower() and row.label == "positive",
    "neutral": lambda row: row.label == "neutral",
}
ROWS, TAUGHT, UNSEEN = 200, 20, 100


def sequence(own, other, is_particular, model, seed):
    """The accuracy on each kind of the client's rows, when it was learned and at the end."""
    particular = [replace(row, label="negative") for row in own[2 * ROWS :] if is_particular(row)]
    ordinary = [row for row in own[2 * ROWS :] if not is_particular(row)]
    scored = {"taught": particular[:TAUGHT], "unseen": particular[TAUGHT:][:UNSEEN], "ordinary": ordinary[-UNSEEN:]}
    options = {"extract": False, "compare": False, "seed": seed}

    def scores(when):
        answers = {name: zip(rows, model.predict(rows, "client"), strict=True) for name, rows in scored.items()}
        return {(name, when): fmean(row.label == its.label for row, its in pairs) for name, pairs in answers.items()}

    model.learn("client", scored["taught"] + ordinary[: ROWS - TAUGHT], **options)
    first = scores("when learned")
    for number, rows in enumerate([other[:ROWS], own[:ROWS], other[ROWS : 2 * ROWS]]):
        model.learn(f"later {number}", rows, **options)
    return first | scores("at the end")


def main(data, seeds, only, changes):
    tables = [read(data / "mixed" / name / "train.seg").labelled() for name in PRODUCTS]
    tables = [list({row.text: row for row in table}.values()) for table in tables]
    for convention in [only] if only else CONVENTIONS:
        for product, pair in zip(PRODUCTS, (tables, tables[::-1]), strict=True):
            runs = []
            for seed in range(seeds):
                own, other = (random.Random(seed).sample(rows, len(rows)) for rows in pair)
                with tempfile.TemporaryDirectory() as folder:
                    model = Model.create(folder, **settings(changes))
                    runs.append(sequence(own, other, CONVENTIONS[convention], model, seed))
            for name in "taught", "unseen", "ordinary":
                steps = (
                    " ".join(f"{100 * run[name, when]:.0f}" for run in runs) for when in ("when learned", "at the end")
                )
                print(f"{convention}, {product}, {name}, by seed: {' -> '.join(steps)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=CONVENTIONS)
    parser.add_argument("--set", dest="changes", action="append")
    main(**vars(parser.parse_args()))
