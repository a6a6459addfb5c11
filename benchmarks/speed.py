"""bertcl and its peers side by side: interleaved, on the same rows, encoder and threads.

    python benchmarks/speed.py MODEL ASC19 [--only learn,predict,memory]

MODEL is a `fast` model of 19 domains, as `bertcl bench` leaves under its --out. It is copied, and never changed.
"""

import argparse
import logging
import random
import shutil
import statistics
import subprocess
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import peers
import torch
from command import run_sampled
from timing import clock, describe_machine, race, rate

from bertcl import BertclWarning, Model
from bertcl.bench.suite import open_suite
from bertcl.core.settings import Settings
from bertcl.output.files import open_output
from bertcl.training.precision import training_precision

CPU = torch.device("cpu")


def learning(model, rows, epochs, start_up=None, **settings):
    """Rows a second from the first step to the last. The rest of `learn` is noted in `start_up`."""

    def measure():
        ticks, started = [], clock()

        def tick(stage, done, total):
            ticks.append(clock())

        options = {
            "dev": [replace(row, text=row.text + " !") for row in rows[:16]],
            "extract": False,
            "compare": False,
            "progress": tick,
        }
        model.learn("timed", rows, epochs=epochs, **options, **settings)
        stepping = ticks[-1] - ticks[0]
        if start_up is not None:
            start_up.append(clock() - started - stepping)
        model.rollback()
        return model.settings["batch_size"] * (len(ticks) - 1) / stepping

    return measure


class Benchmark:
    def __init__(self, source, data, scratch, rounds):
        self.source, self.scratch, self.rounds, suite = source, scratch, rounds, open_suite(data)
        self.splits = [suite.splits(name) for name in suite.order(1)]
        self.train = [row for each in self.splits for row in each.train]
        self.rows = random.Random(0).sample(self.train, 512)
        self.settings = Settings(**Model.open(source).settings)

    def copy(self, name, domains):
        model = Model.open(shutil.copytree(self.source, self.scratch / name), device="cpu")
        while len(model.domains) > domains:
            model.rollback()
        return model

    def learn(self):
        settings, rows, start_up = self.settings, self.rows[:256], []
        model, epochs, precision = self.copy("late", 18), settings.small_epochs, training_precision(CPU, settings)
        runners = {
            f"PEFT LoRA in {name}": rate(
                len(rows),
                peers.lora(settings.encoder, rows, settings.batch_size, settings.adapted_layers, getattr(torch, name)),
            )
            for name in ["bfloat16"] * (precision == "bfloat16") + ["float32"]
        }
        runners["bertcl, domain 19"] = learning(model, rows, epochs, start_up)
        runners["limit: our products alone"] = rate(len(rows) * epochs, peers.products(settings, rows, epochs))
        race(f"Learning polarity in {precision}, rows", self.rounds, runners)
        print(f"  start-up and finish at domain 19: {statistics.median(start_up):.1f} s")

    def predict(self):
        started, rows = clock(), self.rows
        model = Model.open(self.source, device="cpu")
        last, waits = list(model.domains)[-1], []
        for int8 in (False, True):
            model.predict(rows[:1], last, int8=int8)
            waits.append(clock() - started - sum(waits))
        runners = {
            "transformers": rate(len(rows), peers.stock_predict(self.settings.encoder, rows)),
            "transformers, sorted by length": rate(len(rows), peers.stock_predict(self.settings.encoder, rows, True)),
            "bertcl": rate(len(rows), lambda: model.predict(rows, last)),
            "bertcl --int8": rate(len(rows), lambda: model.predict(rows, last, int8=True)),
        }
        race("Predicting at domain 19, rows", self.rounds, runners)
        print(f"  start-up after imports: {waits[0]:.1f} s, and {waits[1]:.1f} s more for int8")

    def memory(self):
        with open_output(file := self.scratch / "large.jsonl") as out:
            for number in range(35_000):
                row = self.train[number % len(self.train)]
                out.write({"text": f"{row.text} {number}", "aspect": row.aspect, "label": row.label})
        self.copy("memory", 19)
        command = ["learn", self.scratch / "memory", file, "--domain", "large", "--epochs=2", "--set=extract_epochs=1"]
        status, peak = run_sampled(*command, stdout=subprocess.DEVNULL)
        print(f"\nLearning 35,000 rows and their finder: exit status {status}, peak {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="learn,predict,memory")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", BertclWarning)
    logging.getLogger("bertcl").setLevel(logging.ERROR)
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments.model, arguments.data, Path(folder), arguments.rounds)
        for part in arguments.only.split(","):
            getattr(benchmark, part)()
