"""How near is `analyze` with the ready model to one bare pass of its stock encoder?

python benchmarks/analyze.py DATA [--reviews N] [--rounds N]

It takes turns with its peers on the same DMASTE reviews. The peers only encode: they find nothing.
"""

import argparse
import random
import tempfile
from pathlib import Path

import peers
from timing import describe_machine, race, rate

from bertcl import Model, read
from bertcl.settings import Settings


def main(data, reviews, rounds):
    texts = list(dict.fromkeys(row.text for file in sorted(data.glob("dmaste/*/test.txt")) for row in read(file)))
    texts, model = random.Random(0).sample(texts, reviews), Model.ready()
    settings = Settings(**model.settings)
    with tempfile.TemporaryDirectory() as scratch:
        work = {
            "the bare pass, sorted by length": peers.bare_pass(settings.encoder, texts),
            "ONNX Runtime's bare pass in int8": peers.onnx_pass(settings.encoder, texts, Path(scratch)),
            "analyze": lambda: model.analyze(texts),
            "analyze --int8": lambda: model.analyze(texts, int8=True),
            "limit: the products alone": peers.forward_products(settings, texts, "float32"),
            "limit: the products alone in int8": peers.forward_products(settings, texts, "int8"),
        }
        describe_machine()
        race("Whole reviews", rounds, {name: rate(len(texts), run) for name, run in work.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reviews", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=3)
    main(**vars(parser.parse_args()))
