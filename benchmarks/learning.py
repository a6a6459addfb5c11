"""The processor time of learning, to compare two commits: run it with each one's source on PYTHONPATH.

python benchmarks/learning.py DATA

A model learns three domains of 200 rows with `fast`, from nothing and then from the ready model. The first domain
also pays for loading the encoder, so it is not counted.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from bertcl import Model, read

FILES = ("hotel/train.txt", "television/train.seg", "tshirt/train.seg")
ROWS = 200


def main(data):
    first, *later = (random.Random(0).sample(read(data / "mixed" / file).labelled(), ROWS) for file in FILES)
    for start in ("nothing", "ready"):
        with tempfile.TemporaryDirectory() as folder:
            model = Model.create(folder, start=start)
            model.learn("first", first, extract=False, epochs=1)
            started = time.process_time()
            for number, rows in enumerate(later):
                model.learn(f"later {number}", rows, extract=False)
            print(f"from {start}: {(time.process_time() - started) / len(later):.1f} s a domain", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    main(**vars(parser.parse_args()))
