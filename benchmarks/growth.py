"""How do the time and memory of `analyze --out` grow at ten times the reviews?

python benchmarks/growth.py DATA [--reviews N]

Each size is a new process on distinct DMASTE reviews. A file of one review gives the start-up, which is then taken off.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from command import run_sampled
from timing import describe_machine

from bertcl import read


def analyze(texts, folder):
    """The seconds and the peak megabytes."""
    source = folder / "reviews.jsonl"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")
    start = time.perf_counter()
    status, peak = run_sampled("analyze", source, "--out", folder / f"{len(texts)}.csv", stdout=subprocess.DEVNULL)
    if status:
        sys.exit(f"analyze failed on {len(texts)} reviews.")
    return time.perf_counter() - start, peak / 1e6


def main(data, reviews):
    texts = sorted({row.text for file in data.glob("dmaste/*/*.txt") for row in read(file)})
    texts = random.Random(0).sample(texts, 10 * reviews)
    describe_machine()
    with tempfile.TemporaryDirectory() as scratch:
        start_up = min(analyze(texts[:1], Path(scratch))[0] for _ in range(2))
        print(f"start-up: {start_up:.1f} s")
        for count in (reviews, 10 * reviews):
            seconds, peak = analyze(texts[:count], Path(scratch))
            print(f"{count:,} reviews: {seconds - start_up:.1f} s more, {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reviews", type=int, default=600)
    main(**vars(parser.parse_args()))
