"""Does a model of 1,000 domains open, answer and learn as quickly as one of 10?

python benchmarks/domains.py DATA [--counts 10 1000]

Ten domains are really learned. The rest are copies of them with a little noise, so that no two share a file. Each
measure is taken in a new process, after its imports.
"""

import argparse
import multiprocessing
import shutil
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import torch
from timing import clock
from transformers import AutoModel, AutoTokenizer, BertModel  # noqa: F401  So that no measure includes the import.

from bertcl import BertclWarning, Model, read
from bertcl.store import Folder
from bertcl.store.part import Part


def grow(path, count):
    folder = Folder(path)
    snapshot = folder.load()
    memory, domains, real = snapshot.memory, dict(snapshot.domains), list(snapshot.domains.values())
    while len(domains) < count:
        source, number = real[len(domains) % len(real)], memory.next_id
        task = memory.tasks[source.task]
        copy = replace(task, id=number, route=(number, *task.route[1:]), lenders=(number, *task.lenders[1:]))
        parts = {copy.key(role): noisy(memory, task.key(role), number) for role in ("capsule", "units", "own", "words")}
        memory = memory.with_task(copy).with_parts(parts)
        domains[f"client {len(domains)}"] = replace(source, name=f"client {len(domains)}", tasks={"polarity": number})
    with folder.writing():
        folder.commit(replace(snapshot, domains=domains, memory=memory), "grow")


def noisy(memory, key, number):
    tensors = {
        name: t + 1e-3 * torch.randn(t.shape) if t.is_floating_point() else t for name, t in memory.tensors(key).items()
    }
    return Part.of(tensors | {"copy": torch.tensor([number])} if "counts" in tensors else tensors)


def measure(path, rows):
    started = clock()
    model = Model.open(path)
    model.predict(rows[:1], last := model.names[-1])
    opened = clock()
    model.predict(rows, last)
    answered, peak = clock(), psutil.Process().memory_info().rss
    model.learn("new", rows, extract=False)
    return opened - started, answered - opened, peak / 1e6, clock() - answered


def in_new_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main(data, counts, scratch):
    warnings.simplefilter("ignore", BertclWarning)
    rows, model = read(data / "mixed/television/train.seg").labelled(), Model.create(scratch / "real")
    for number in range(10):
        model.learn(f"client {number}", rows[number::10][:32], extract=False, compare=False, epochs=1)
    print("| domains | open and first answer | 300 answers | memory | learning 300 rows |\n" + "|---" * 5 + "|")
    for count in counts:
        in_new_process(grow, path := shutil.copytree(scratch / "real", scratch / str(count)), count)
        opening, answering, memory, learning = in_new_process(measure, path, rows[-300:])
        print(f"| {count:,} | {opening:.2f} s | {answering:.2f} s | {memory:.0f} MB | {learning:.1f} s |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--counts", type=int, nargs="+", default=[10, 1000])
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
