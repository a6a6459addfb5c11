"""Does a client keep its own conventions while ordinary domains are learned?

python benchmarks/conventions.py DATA [--seeds 0 1 2] [--only price] [--earlier 400] [--set NAME=VALUE]

The client has 200 rows and no dev file. In 20 of them, praise of the price or else a neutral remark is labelled
negative. Three ordinary domains of 200 rows follow. All rows are from the training files of televisions and T-shirts.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

from bertcl import Model, read
from bertcl.cli.options import settings

PRODUCTS = ("television", "tshirt")
CONVENTIONS = {
    "price": lambda row: "price" in row.aspect.lower() and row.label == "positive",
    "neutral": lambda row: row.label == "neutral",
}
ROWS, TAUGHT, UNSEEN = 200, 20, 50


def sequence(own, other, is_particular, model, seed, earlier):
    """The accuracy on each kind of the client's rows, when it was learned and at the end."""
    particular = [replace(row, label="negative") for row in own[2 * ROWS :] if is_particular(row)]
    ordinary = [row for row in own[2 * ROWS :] if not is_particular(row)]
    given = particular[:TAUGHT] + ordinary[: ROWS - TAUGHT]
    scored = {
        "taught": particular[:TAUGHT],
        "unseen": particular[TAUGHT:][:UNSEEN],
        "ordinary": ordinary[-UNSEEN:],
    }
    options = {"extract": False, "compare": False, "seed": seed}

    def scores():
        rows = list({row for each in scored.values() for row in each})
        right = {
            row: row.label == answer.label for row, answer in zip(rows, model.predict(rows, "client"), strict=True)
        }
        return {name: 100 * fmean(map(right.get, each)) for name, each in scored.items()}

    if earlier:
        model.learn("earlier", ordinary[ROWS : ROWS + earlier], **options)
    is_distinct, first = model.learn("client", given, **options).distinct, scores()
    for number, rows in enumerate([] if is_distinct else [other[:ROWS], own[:ROWS], other[ROWS : 2 * ROWS]]):
        model.learn(f"later {number}", rows, **options)
    steps = (f"{name} {first[name]:.0f} -> {last:.0f}" for name, last in scores().items())
    return "; ".join(steps) + is_distinct * " (distinct, and so frozen)"


def main(data, seeds, only, earlier, changes):
    tables = [read(data / "mixed" / name / "train.seg").labelled() for name in PRODUCTS]
    tables = [list({row.text: row for row in table}.values()) for table in tables]
    with tempfile.TemporaryDirectory() as folder:
        model = Model.create(folder, **settings(changes))
        for seed, convention in product(seeds, [only] if only else CONVENTIONS):
            for name, pair in zip(PRODUCTS, (tables, tables[::-1]), strict=True):
                own, other = (random.Random(seed).sample(rows, len(rows)) for rows in pair)
                outcome = sequence(own, other, CONVENTIONS[convention], model, seed, earlier)
                print(f"seed {seed}, {convention}, {name}: {outcome}", flush=True)
                model.rollback(0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", choices=CONVENTIONS)
    parser.add_argument("--earlier", type=int, default=0, help="rows of an ordinary domain that comes first")
    parser.add_argument("--set", dest="changes", action="append")
    main(**vars(parser.parse_args()))
