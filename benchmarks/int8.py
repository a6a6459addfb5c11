"""How far do the answers of `--int8` move? Its speed is in speed.py.

python benchmarks/int8.py MODEL DATA

DATA is a folder as `bertcl bench` takes it. Each test file is asked of the domain of its name, or else of the newest.
"""

import argparse
from pathlib import Path

import numpy as np

from bertcl import Example, Model, Prediction, read
from bertcl.bench.suite import open_suite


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
    arguments = parser.parse_args()
    model = Model.open(arguments.model, device="cpu")
    tests: dict[str, list[Example]] = {}
    for name, files in open_suite(arguments.data).files.items():
        tests.setdefault(name if name in model.domains else [*model.domains][-1], []).extend(
            read(files.test).labelled()
        )

    def answer(int8: bool) -> list[Prediction]:
        return [each for domain, rows in tests.items() for each in model.predict(rows, domain, int8=int8)]

    rows = [row for rows in tests.values() for row in rows]
    exact, rounded = answer(False), answer(True)
    for name, answers in (("exact", exact), ("int8", rounded)):
        print(f"{name} accuracy: {np.mean([a.label == row.label for a, row in zip(answers, rows, strict=True)]):.2%}")
    alone = [model.predict([row], a.domain, int8=True)[0] for row, a in zip(rows, rounded, strict=True)]
    print(f"int8 against exact: {describe_gap(exact, rounded)}")
    print(f"int8 alone against in a batch: {describe_gap(alone, rounded)}")


if __name__ == "__main__":
    main()
