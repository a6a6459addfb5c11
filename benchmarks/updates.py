"""Do corrections last, and can a domain take many small updates?

python benchmarks/updates.py DATA

The domain is televisions, learned from 200 rows. Updates are its other training rows, and scores of its test file.
"""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path
from statistics import fmean

from bertcl import Model, read

QUIETLY = {"extract": False, "compare": False}
LATER = ["tshirt/train.seg", "twitter/train.raw", "hotel/train.txt"]


def shuffled(file):
    rows = read(file).labelled()
    return random.Random(0).sample(rows, len(rows))


def report(title, model, test, corrections=()):
    answers = model.predict([*test, *corrections], next(iter(model.domains), None))
    right = [answer.label == row.label for answer, row in zip(answers, [*test, *corrections], strict=True)]
    confidence = fmean(answer.confidence for answer in answers[: len(test)])
    held = f"; {sum(right[len(test) :])} of {len(corrections)} corrections hold" if corrections else ""
    print(f"{title}: accuracy {fmean(right[: len(test)]):.1%}, mean confidence {confidence:.1%}{held}", flush=True)


def main(data, scratch):
    rows, test = shuffled(data / "mixed/television/train.seg"), read(data / "mixed/television/test.seg").labelled()
    model = Model.create(scratch / "few")
    report("no rows", model, test)
    model.learn("televisions", rows[:50], **QUIETLY)
    report("50 rows", model, test)
    model = Model.create(scratch / "corrected")
    model.learn("televisions", rows[:200], **QUIETLY)
    report("200 rows", model, test)
    weekly = Model.open(shutil.copytree(scratch / "corrected", scratch / "weekly"))

    others = rows[200:600]
    wrong = [row for row, answer in zip(others, model.predict(others), strict=True) if row.label != answer.label][:30]
    started = time.process_time()
    model.learn("televisions", wrong, update=True, **QUIETLY)
    report(f"corrected, in {time.process_time() - started:.1f} s of CPU", model, test, wrong)
    for file in LATER:
        model.learn(file, shuffled(data / "mixed" / file)[:100], **QUIETLY)
    report("three more domains", model, test, wrong)
    model.learn("televisions", rows[600:700], update=True, **QUIETLY)
    report("then an update of 100 rows", model, test, wrong)

    for week in range(40):
        weekly.learn("televisions", rows[200 + 15 * week : 215 + 15 * week], update=True, **QUIETLY)
    report("40 updates of 15 rows", weekly, test, rows[200:215])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().data, Path(folder))
