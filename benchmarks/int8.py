"""What does `--int8` gain, and how far do its answers move?

python benchmarks/int8.py MODEL DATA

DATA is a folder as `bertcl bench` takes it. Each test file is asked of the domain of its name, or else of the newest.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from bertcl import Example, Model, Prediction, read
from bertcl.bench.suite import open_suite


def stock_predictor(name: str) -> Callable[[list[Example]], None]:
    """transformers in batches of 32, each padded to its longest row."""
    encoder, tokenizer = AutoModel.from_pretrained(name).eval(), AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def predict(rows: list[Example]) -> None:
        for start in range(0, len(rows), 32):
            pairs = [(row.aspect, row.text) for row in rows[start : start + 32]]
            encoder(**tokenizer(pairs, padding=True, truncation=True, max_length=128, return_tensors="pt"))

    return predict


def describe_gap(these: list[Prediction], those: list[Prediction]) -> str:
    pairs = list(zip(these, those, strict=True))
    gaps = [max(abs(a.scores[label] - b.scores[label]) for label in a.scores) for a, b in pairs]
    return (
        f"mean {np.mean(gaps):.4f}, 99th percentile {np.quantile(gaps, 0.99):.4f}, largest {max(gaps):.4f}, "
        f"labels changed {sum(a.label != b.label for a, b in pairs)} of {len(pairs)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    model = Model.open(arguments.model, device="cpu")
    tests: dict[str, list[Example]] = {}
    for name, files in open_suite(arguments.data).files.items():
        tests.setdefault(name if name in model.domains else [*model.domains][-1], []).extend(
            read(files.test).labelled()
        )

    def answer(int8: bool) -> list[Prediction]:
        return [each for domain, rows in tests.items() for each in model.predict(rows, domain, int8=int8)]

    rows, stock = [row for rows in tests.values() for row in rows], stock_predictor(model.settings["encoder"])
    model.predict(rows[:1], next(iter(tests)))
    started = time.perf_counter()
    model.predict(rows[:1], next(iter(tests)), int8=True)
    print(f"{torch.get_num_threads()} threads; int8 starts in {time.perf_counter() - started:.2f} s")

    exact, rounded = answer(False), answer(True)
    for name, answers in (("exact", exact), ("int8", rounded)):
        print(f"{name} accuracy: {np.mean([a.label == row.label for a, row in zip(answers, rows, strict=True)]):.2%}")
    alone = [model.predict([row], a.domain, int8=True)[0] for row, a in zip(rows, rounded, strict=True)]
    print(f"int8 against exact: {describe_gap(exact, rounded)}")
    print(f"int8 alone against in a batch: {describe_gap(alone, rounded)}")

    runs = {"transformers": lambda: stock(rows), "exact": lambda: answer(False), "int8": lambda: answer(True)}
    for _ in range(arguments.rounds):
        for name, run in runs.items():
            started, used = time.perf_counter(), time.process_time()
            run()
            wall, processor = time.perf_counter() - started, time.process_time() - used
            print(f"{name:>12}: {len(rows) / wall:5.0f} rows a second, {len(rows) / processor:5.0f} a processor second")


if __name__ == "__main__":
    main()
