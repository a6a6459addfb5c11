"""How near is `analyze` with the ready model to one bare pass of its stock encoder?

python benchmarks/analyze.py DATA [--reviews N] [--rounds N]

It takes turns with its peer on the same DMASTE reviews, and gives the median rate by the processor's time.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import torch
import transformers

from bertcl import Model, read


def bare_pass(name, texts):
    tokenizer, encoder = transformers.AutoTokenizer.from_pretrained(name), transformers.AutoModel.from_pretrained(name)

    @torch.inference_mode()
    def run():
        ordered = sorted(texts, key=len)
        for start in range(0, len(ordered), 32):
            encoder(**tokenizer(ordered[start : start + 32], padding=True, truncation=True, return_tensors="pt"))

    return run


def main(data, reviews, rounds):
    transformers.logging.disable_progress_bar()
    files = sorted(data.glob("dmaste/*/test.txt"))
    texts, model = list(dict.fromkeys(row.text for file in files for row in read(file)))[:reviews], Model.ready()
    work = {
        "the bare pass, sorted by length": bare_pass(model.settings["encoder"], texts),
        "analyze": lambda: model.analyze(texts),
        "analyze --int8": lambda: model.analyze(texts, int8=True),
    }
    for int8 in (False, True):
        model.analyze(texts[:8], int8=int8)
    rates = {name: [] for name in work}
    for _ in range(rounds):
        for name, run in work.items():
            started = time.process_time()
            run()
            rates[name].append(len(texts) / (time.process_time() - started))
    bare, *_ = map(median, rates.values())
    for name, its in rates.items():
        print(f"{name}: {median(its):.1f} reviews a second, {median(its) / bare:.2f} times the bare pass")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reviews", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    main(**vars(parser.parse_args()))
