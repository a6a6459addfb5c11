"""bertcl and its peers side by side: interleaved, on the same rows, encoder and threads.

    python benchmarks/speed.py MODEL ASC19 [--only learn,base,predict,analyze,scale,memory]

MODEL is a `fast` model of 19 domains, as `bertcl bench` leaves under its --out. It is copied, and never changed.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import peers
import psutil
import torch

from bertcl import BertclWarning, Example, Model
from bertcl.bench.suite import open_suite
from bertcl.data import open_output
from bertcl.settings import Settings, preset
from bertcl.training.precision import training_precision

CPU = torch.device("cpu")


def rate(count, work):
    def measure():
        started = time.perf_counter()
        work()
        return count / (time.perf_counter() - started)

    return measure


def learning(model, rows, epochs, start_up=None, **settings):
    """Rows a second from the first step to the last. The rest of `learn` is noted in `start_up`."""

    def measure():
        ticks, started = [], time.perf_counter()

        def tick(stage, done, total):
            ticks.append(time.perf_counter())

        options = {
            "dev": [replace(row, text=row.text + " !") for row in rows[:16]],
            "extract": False,
            "compare": False,
            "progress": tick,
        }
        model.learn("timed", rows, epochs=epochs, **options, **settings)
        stepping = ticks[-1] - ticks[0]
        if start_up is not None:
            start_up.append(time.perf_counter() - started - stepping)
        model.rollback()
        return len(rows) * epochs * (1 - 1 / len(ticks)) / stepping

    return measure


def race(title, rounds, runners, warm=True):
    """Each runner's median rate. An unmeasured first round lets kernels compile and caches fill."""
    rates = {name: [] for name in runners}
    for number in range(rounds + warm):
        for name, measure in runners.items():
            measured = measure()
            rates[name] += [measured] * (number >= warm)
    medians = {name: statistics.median(each) for name, each in rates.items()}
    print(f"\n{title}")
    for name, median in medians.items():
        ratio = median / next(iter(medians.values()))
        print(
            f"  {name:<44} {median:8.1f} /s  ({min(rates[name]):.1f} to {max(rates[name]):.1f})  {ratio:6.2f}x",
            flush=True,
        )
    return medians


class Benchmark:
    def __init__(self, source, data, scratch, rounds):
        self.source, self.scratch, self.rounds, suite = source, scratch, rounds, open_suite(data)
        self.splits = [suite.splits(name) for name in suite.order(1)]
        self.train = [row for each in self.splits for row in each.train]
        self.rows = random.Random(0).sample(self.train, 1024)
        self.settings = Settings(**Model.open(source).settings)

    def copy(self, name, domains):
        model = Model.open(shutil.copytree(self.source, self.scratch / name), device="cpu")
        while len(model.domains) > domains:
            model.rollback()
        return model

    def fresh(self, name, settings):
        """A model with two domains, so that the next is the third."""
        model = Model.create(self.scratch / name, device="cpu", **settings.model_dump())
        for each in self.splits[2:4]:
            model.learn(each.name, each.train, extract=False, compare=False, epochs=2, min_steps=0)
        return model

    def learn(self):
        settings, rows, start_up = self.settings, self.rows[:256], []
        late, third, epochs = self.copy("late", 18), self.fresh("third", settings), settings.small_epochs
        precision, count = training_precision(CPU, settings), len(rows) * epochs
        lora = {"encoder": settings.encoder, "rows": rows, "batch_size": settings.batch_size}
        runners = {
            "PEFT LoRA": rate(len(rows), peers.lora(**lora)),
            "PEFT LoRA, only the layers that we adapt": rate(
                len(rows), peers.lora(**lora, layers=settings.adapted_layers)
            ),
            "bertcl, domain 3": learning(third, rows, epochs),
            "bertcl, domain 19": learning(late, rows, epochs, start_up),
            "limit: our products alone": rate(count, peers.products(settings, rows, epochs)),
            "limit: torch's float32 products": rate(count, peers.products(settings, rows, epochs, stock=True)),
        }
        if precision == "bfloat16":
            runners["PEFT LoRA, bfloat16"] = rate(len(rows), peers.lora(**lora, bfloat16=True))
        if precision != "float32":
            runners["bertcl, domain 19, float32"] = learning(late, rows, epochs, mixed_precision=False)
        rates = race(f"Learning polarity in {precision}, rows", self.rounds, runners)
        for name in (name for name in rates if name.startswith("limit")):
            print(f"  domain 19 reaches {rates['bertcl, domain 19'] / rates[name]:.0%} of the {name}")
        print(f"  start-up and finish at domain 19: {statistics.median(start_up):.1f} s")

    def base(self):
        settings, rows = preset("base", adapted_layers=6), self.rows[:96]
        runners = {
            "the paper's configuration, padded": rate(32, peers.paper_padded(rows[:32])),
            "bertcl, upper six layers, domain 3": learning(self.fresh("base", settings), rows, settings.small_epochs),
        }
        race("Learning on bert-base, rows", 2, runners, warm=False)

    def predict(self):
        started, rows = time.perf_counter(), self.rows
        model = Model.open(self.source, device="cpu")
        last, waits = list(model.domains)[-1], []
        for int8 in (False, True):
            model.predict(rows[:1], last, int8=int8)
            waits.append(time.perf_counter() - started - sum(waits))
        runners = {
            "transformers": rate(len(rows), peers.stock_predict(self.settings.encoder, rows)),
            "transformers, sorted by length": rate(len(rows), peers.stock_predict(self.settings.encoder, rows, True)),
            "bertcl": rate(len(rows), lambda: model.predict(rows, last)),
            "bertcl --int8": rate(len(rows), lambda: model.predict(rows, last, int8=True)),
        }
        race("Predicting at domain 19, rows", self.rounds, runners)
        print(f"  start-up after imports: {waits[0]:.1f} s, and {waits[1]:.1f} s more for int8")

    def analyze(self):
        model, source = self.copy("analyze", 18), self.splits[1]
        model.learn("reviews", source.train[:400], compare=False, epochs=1)
        texts = list(dict.fromkeys(row.text for row in source.test))[:512]
        found = [Example(a.text, each.aspect) for a in model.analyze(texts, "reviews") for each in a.aspects]
        runners = {
            "transformers tagger and classifier": rate(
                len(texts), peers.stock_analyze(self.settings.encoder, texts, found)
            ),
            "the same, sorted by length": rate(
                len(texts), peers.stock_analyze(self.settings.encoder, texts, found, True)
            ),
            "bertcl": rate(len(texts), lambda: model.analyze(texts, "reviews")),
            "bertcl --int8": rate(len(texts), lambda: model.analyze(texts, "reviews", int8=True)),
        }
        race(f"Analysing, at {len(found) / len(texts):.1f} aspects a review, reviews", self.rounds, runners)

    def scale(self):
        models, rows = {10: self.copy("ten", 10), 200: self.copy("many", 19)}, self.rows[:192]
        while (count := len(models[200].domains)) < 200:  # Each extra domain is real, but is given a single epoch.
            some = random.Random(count).sample(self.train, 32)
            models[200].learn(str(count), some, extract=False, compare=False, epochs=1, candidates=2)
        start_up = {count: [] for count in models}
        runners = {f"after domain {n}": learning(model, rows, 2, start_up[n]) for n, model in models.items()}
        race("Learning, rows", self.rounds, runners)
        for count, model in models.items():
            model.learn("last", rows, compare=False, epochs=1, extract_epochs=1)
            waited, size = statistics.median(start_up[count]), model.domain("last").size / 1e6
            print(f"  after domain {count}: start-up and finish {waited:.1f} s; a domain with its finder {size:.2f} MB")
        runners = {f"after domain {n}": rate(len(rows), lambda m=m: m.predict(rows, "last")) for n, m in models.items()}
        race("Predicting, rows", 3 * self.rounds, runners)

    def memory(self):
        with open_output(file := self.scratch / "large.jsonl") as out:
            for number in range(35_000):
                row = self.train[number % len(self.train)]
                out.write({"text": f"{row.text} {number}", "aspect": row.aspect, "label": row.label})
        self.copy("memory", 19)
        command = ["learn", self.scratch / "memory", file, "--domain", "large", "--epochs=2", "--set=extract_epochs=1"]
        process, peak = psutil.Popen([sys.executable, "-m", "bertcl", *command], stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        print(f"\nLearning 35,000 rows and their finder: exit status {process.returncode}, peak {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="learn,base,predict,analyze,scale,memory")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", BertclWarning)
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments.model, arguments.data, Path(folder), arguments.rounds)
        for part in arguments.only.split(","):
            getattr(benchmark, part)()
