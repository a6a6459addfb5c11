"""Does reading take time in proportion to size, and does the memory of `predict` stay flat?

python benchmarks/reading.py time
python benchmarks/reading.py memory [--model MODEL --domain NAME]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from command import run_sampled

from bertcl import read

TEXT = "Order {} came on time, and the lens is great for the price ."
# A format's opening, its row, and its ending.
FORMATS = {
    "csv": ("id,text,aspect,label\n", f'1,"{TEXT}",lens,positive\n', ""),
    "jsonl": ("", json.dumps({"id": 1, "text": TEXT, "aspect": "lens", "label": "positive"}) + "\n", ""),
    "semeval": (
        "<sentences>\n",
        f"<sentence><text>{TEXT}</text>"
        '<aspectTerms><aspectTerm term="lens" polarity="positive"/></aspectTerms></sentence>\n',
        "</sentences>\n",
    ),
    "placeholder": ("", TEXT.replace("lens", "$T$") + "\nlens\n1\n", ""),
}


def write(folder: Path, name: str, rows: int) -> Path:
    opening, row, ending = FORMATS[name]
    with (folder / name).open("w", encoding="utf-8") as file:
        file.write(opening)
        file.writelines(row.replace("{}", f"{number:07}") for number in range(rows))
        file.write(ending)
    return folder / name


def reading_time(folder: Path) -> None:
    """Processor time, which other work on the machine disturbs less than the clock's."""
    print("| format | 100,000 rows | 1,000,000 rows | ratio |\n|---|---|---|---|")
    for name in FORMATS:
        seconds = []
        for rows in (100_000, 1_000_000):
            path, start = write(folder, name, rows), time.process_time()
            assert len(read(path)) == rows
            seconds.append(time.process_time() - start)
        print(f"| {name} | {seconds[0]:.1f} s | {seconds[1]:.1f} s | {seconds[1] / seconds[0]:.1f} |", flush=True)


def predict_memory(folder: Path, model: Path, domain: str) -> None:
    print("| rows | peak memory |\n|---|---|")
    for rows in (10_000, 100_000):
        arguments = [model, write(folder, "csv", rows), "--domain", domain, "--out", folder / "out.csv"]
        status, peak = run_sampled("predict", *arguments, stderr=subprocess.DEVNULL)
        assert status == 0
        assert len(read(folder / "out.csv")) == rows
        print(f"| {rows:,} | {peak / 1e6:.0f} MB |", flush=True)


def tiny_cameras(folder: Path) -> Path:
    """The tests' tiny encoder. It takes little memory itself, so growth with the input would stand out."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from tiny import save_encoder, tiny_model, toy_rows

    tiny_model(folder / "model", save_encoder(folder / "encoder")).learn("cameras", toy_rows(), epochs=1)
    return folder / "model"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["time", "memory"])
    parser.add_argument("--model", type=Path, help="by default, a tiny one made on the spot")
    parser.add_argument("--domain", default="cameras")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.measure == "time":
            reading_time(Path(scratch))
        else:
            predict_memory(Path(scratch), options.model or tiny_cameras(Path(scratch)), options.domain)
