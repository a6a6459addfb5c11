"""Accuracy in the situations that `bertcl bench` does not cover.

    python benchmarks/behaviour.py MODEL DATA [--only unnamed,unlike,table,categories] [--on-dev]

MODEL is a model of the 19 tasks, as `bertcl bench` leaves under its --out. It is copied, and never changed. DATA holds
asc19/ and mixed/. `table` and `categories` start from nothing, with --preset.
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from bertcl import Model, read
from bertcl.bench.suite import open_suite
from bertcl.core.review import NOT_MENTIONED, UNFAMILIAR
from bertcl.tasks.terms import TERMS

SEMEVAL = ["XuSemEval14_rest", "XuSemEval14_laptop"]
QUIETLY = {"extract": False, "compare": False}


def calibration_error(predictions, rows, bins=10):
    confidence = np.array([max(each.scores.values()) for each in predictions])
    right = np.array([each.label == row.label for each, row in zip(predictions, rows, strict=True)])
    return np.abs(np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), confidence - right)).sum() / len(
        rows
    )


class Benchmark:
    def __init__(self, source, data, scratch, preset, on_dev):
        self.source, self.data, self.scratch, self.preset, self.on_dev = source, data, scratch, preset, on_dev
        suite = open_suite(data / "asc19")
        self.splits = {name: suite.splits(name) for name in suite.files}
        self.tests = {name: each.dev if on_dev else each.test for name, each in self.splits.items()}

    def copy(self):
        return Model.open(shutil.copytree(self.source, Path(tempfile.mkdtemp(dir=self.scratch)) / "model"))

    def empty(self):
        return Model.create(tempfile.mkdtemp(dir=self.scratch), self.preset, start="nothing")

    def scored_file(self, files):
        return files.dev if self.on_dev else files.test

    def mean_accuracy(self, model):
        return 100 * fmean(model.evaluate(rows, name).accuracy for name, rows in self.tests.items())

    def unnamed(self):
        """With the domain named, not named, and in int8: accuracy and calibration."""
        model, everything = Model.open(self.source), [row for rows in self.tests.values() for row in rows]
        for title, named, int8 in (("named", True, False), ("not named", False, False), ("named, int8", True, True)):
            answers = [model.predict(rows, name if named else None, int8=int8) for name, rows in self.tests.items()]
            pairs = zip(answers, self.tests.values(), strict=True)
            right = [[answer.label == row.label for answer, row in zip(*pair, strict=True)] for pair in pairs]
            pooled = [answer for each in answers for answer in each]
            error, flagged = calibration_error(pooled, everything), fmean(UNFAMILIAR in a.flags for a in pooled)
            print(
                f"{title}: mean accuracy {100 * fmean(map(fmean, right)):.2f}, pooled "
                f"{100 * sum(map(sum, right)) / len(pooled):.2f}, calibration error "
                f"{error:.3f}, unfamiliar {flagged:.1%}"
            )
        for name, files in open_suite(self.data / "mixed").files.items():
            flagged = fmean(UNFAMILIAR in answer.flags for answer in model.predict(read(files.test)[:100]))
            print(f"  unfamiliar in {name}: {flagged:.0%}")

    def unlike(self):
        """A later domain with swapped labels, and then one with random labels."""
        model, chance = self.copy(), random.Random(0)
        source = open_suite(self.data / "mixed").splits("television", 500)
        swap = {"positive": "negative", "negative": "positive", "neutral": "neutral"}
        print(f"old domains: {self.mean_accuracy(model):.2f}")
        for name, label in (("swapped", swap.get), ("random", lambda _: chance.choice(list(swap)))):
            train, test = (
                [replace(row, label=label(row.label)) for row in rows] for rows in (source.train, source.test)
            )
            learned = model.learn(name, train, dev=test, **QUIETLY)
            print(
                f"after {name}: old domains {self.mean_accuracy(model):.2f}; like {len(learned.like)} of them; "
                f"itself {100 * learned.held_out.accuracy:.1f} (commonest label {100 * learned.held_out.commonest:.1f})"
            )

    def table(self):
        """Finding terms when `learn` had only the polarity table."""
        model, tagged = self.empty(), open_suite(self.data / "asc19", "ae")
        for name in SEMEVAL:
            model.learn(name, self.splits[name].train, dev=self.splits[name].dev, compare=False, epochs=1)
            table, seen = (
                read(self.scored_file(tagged.files[name])),
                {_letters(r.text) for r in self.splits[name].train},
            )
            texts = [marked for marked in TERMS.items(table, ()) if _letters(marked.text) not in seen]
            found = [[(a.start, a.end) for a in each.aspects] for each in model.analyze([t.text for t in texts], name)]
            bare = [not spans for spans, marked in zip(found, texts, strict=True) if not marked.spans]
            print(
                f"{name}: exact-span F1 {100 * TERMS.score(texts, found):.1f} on {len(texts)} sentences "
                f"that it had not seen; {fmean(bare):.0%} of those with no term get none"
            )

    def categories(self):
        """Is it mentioned, for the hotel domain's eight commonest categories."""
        model, files = self.empty(), open_suite(self.data / "mixed").files["hotel"]
        train, test = read(files.train), read(self.scored_file(files))
        asked = [name for name, _ in Counter(row.aspect for row in train.categories).most_common(8)]
        model.learn("hotel", train, dev=read(files.dev), epochs=1)
        texts = list(dict.fromkeys([*(row.text for row in (*test, *test.undecided)), *test.bare]))
        wanted = {(row.text, row.aspect) for row in test.categories if row.aspect in asked}
        analyses = model.analyze(texts, "hotel", aspects=asked)
        given = {(each.text, a.aspect) for each in analyses for a in each.aspects if a.label != NOT_MENTIONED}
        print(f"{self.preset}: micro-F1 {200 * len(wanted & given) / (len(wanted) + len(given)):.1f}")


def _letters(text):
    return "".join(filter(str.isalnum, text.lower()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="unnamed,unlike,table,categories")
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--on-dev", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments.model, arguments.data, Path(folder), arguments.preset, arguments.on_dev)
        for part in arguments.only.split(","):
            print(f"\n{getattr(benchmark, part).__doc__}", flush=True)
            getattr(benchmark, part)()
