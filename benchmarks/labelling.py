"""What does labelling gain?

python benchmarks/labelling.py DMASTE [--products book grocery] [--seeds 3] [--stops 25 50 100]

DMASTE is a folder with PRODUCT/dev.txt and PRODUCT/test.txt. A simulated labeller answers each offered dev review with
its true opinions, and presses "Learn now" at each stop. The model starts as a new one does. It is scored by the F1 of
exact triplets on the test file. A stop counts every review labelled, so a fifth of them are not learned.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bertcl import Example, GuardError, Model, read
from bertcl.evaluation.metrics import found_scores
from bertcl.pipelines.labelling import Labelling, Mark


class Stop(NamedTuple):
    f1: float
    words: int  # that the labeller has read
    learning_seconds: float
    slowest_offer: float  # the seconds from a decision to the next review
    saved: float  # the rounds so far that did not lose on the test reviews


def by_review(path: Path) -> dict[str, list[Example]]:
    reviews = defaultdict(list)
    for row in read(path):
        reviews[row.text].append(row)
    return reviews


def f1(model: Model, test: dict[str, list[Example]], domain: str | None) -> float:
    gold = [row for rows in test.values() for row in rows]
    return 100 * found_scores(gold, model.analyze(list(test), domain))["triplets"].f1


def simulate(
    dev: dict[str, list[Example]], test: dict[str, list[Example]], stops: list[int], seed: int
) -> Iterator[Stop]:
    with tempfile.TemporaryDirectory() as scratch:
        model = Model.create(Path(scratch, "model"))
        with Labelling(model, dev, "new", Path(scratch, "labels"), seed=seed) as labelling:
            words, slowest = 0, 0.0
            for count in range(1, max(stops) + 1):
                labelling.look_ahead().result()  # A person takes longer over a review than this does.
                text = labelling.offer().text
                marks = [Mark(row.opinion_start, row.opinion_end, row.label, row.start, row.end) for row in dev[text]]
                start = time.perf_counter()
                labelling.decide(text, marks)
                labelling.offer(), labelling.status()
                words, slowest = words + len(text.split()), max(slowest, time.perf_counter() - start)
                if count in stops:
                    start = time.perf_counter()
                    with suppress(GuardError):
                        labelling.learn().result()
                    seconds = time.perf_counter() - start
                    yield Stop(f1(model, test, "new" if model.names else None), words, seconds, slowest, model.revision)


def main(options: argparse.Namespace) -> None:
    print("| product | reviews | words read | F1 | gain | each seed | learning | slowest next review | rounds saved |")
    print("|---" * 9 + "|")
    for product in options.products:
        dev, test = (by_review(options.dmaste / product / f"{split}.txt") for split in ("dev", "test"))
        ready = f1(Model.ready(), test, None)
        print(f"| {product} | 0 | 0 | {ready:.1f} | | | | | |", flush=True)
        runs = [list(simulate(dev, test, options.stops, seed)) for seed in range(options.seeds)]
        for count, stops in zip(sorted(options.stops), zip(*runs, strict=True), strict=True):
            mean = Stop(*map(statistics.mean, zip(*stops, strict=True)))
            cells = [product, count, f"{mean.words:,.0f}", f"{mean.f1:.1f}", f"{mean.f1 - ready:+.1f}"]
            cells += [", ".join(f"{stop.f1:.1f}" for stop in stops), f"{mean.learning_seconds:.0f} s"]
            cells += [f"{1000 * max(stop.slowest_offer for stop in stops):.0f} ms", f"{mean.saved:.1f}"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dmaste", type=Path)
    parser.add_argument("--products", nargs="+", default=["book", "grocery"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--stops", type=int, nargs="+", default=[25, 50, 100], help="reviews labelled at each round")
    main(parser.parse_args())
