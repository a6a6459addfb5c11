"""How soon does the ready model give its first answer, how near is it to a bare pass of its stock encoder, and how
much of that rate does the server keep?

python benchmarks/analyze.py DATA [--only first,reviews,server] [--reviews N] [--rounds N]

It takes turns with its peers on the same DMASTE reviews. The peers only encode: they find nothing.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
from load import post, serving
from timing import describe_machine, is_one_thread, race, rate

from bertcl import Model, read

CLIENTS = 32
# The second has few of English's commonest words, so the detector of languages is loaded for it.
FIRST_REVIEWS = ("The screen is beautiful, but the battery is terrible.", "Sturdy hinge, flimsy keyboard.")


def first(texts, rounds):
    """Each is a new process. The unmeasured round fills the caches."""
    commands = {"from transformers import BertModel": ["-c", "from transformers import BertModel"]}
    commands |= {f'analyze --text "{text}"': ["-m", "bertcl", "analyze", "--text", text] for text in FIRST_REVIEWS}
    times = [[_seconds(command) for command in commands.values()] for _ in range(rounds + 1)][1:]
    medians = [[*map(statistics.median, zip(*its, strict=True))] for its in zip(*times, strict=True)]
    print("\nThe first answer, by the clock and in processor time")
    for name, its in zip(commands, medians, strict=True):
        figures = (f"{seconds:5.2f} s {seconds / peer:5.2f}x" for seconds, peer in zip(its, medians[0], strict=True))
        print(" ", *figures, name, sep="  ")


def reviews(texts, rounds):
    model = Model.ready()
    encoder = model.settings["encoder"]
    with tempfile.TemporaryDirectory() as scratch:
        work = {
            "the bare pass, sorted by length": peers.bare_pass(encoder, texts),
            "ONNX Runtime's bare pass in int8": peers.onnx_pass(encoder, texts, Path(scratch)),
            "analyze": lambda: model.analyze(texts),
        }
        race("Whole reviews", rounds, {name: rate(len(texts), run) for name, run in work.items()})


def server(texts, rounds):
    """Each client sends one review, and the next when it has the answer. Every answer must equal the library's."""
    model = Model.ready()
    expected = {each.text: [opinion.scores for opinion in each.opinions] for each in model.analyze(texts)}

    async def client(port, waiting):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for text in waiting:
            _, content = await post(reader, writer, "/v1/analyze", {"items": [{"text": text}]})
            (analysis,) = json.loads(content)["analyses"]
            if [opinion["scores"] for opinion in analysis["opinions"]] != expected[text]:
                raise SystemExit(f"The server and the library disagree on: {text}")
        writer.close()

    async def crowd(port, waiting):
        await asyncio.gather(*(client(port, waiting) for _ in range(CLIENTS)))

    with serving(None, None) as (process, port):
        clock = (lambda: sum(process.cpu_times()[:2])) if is_one_thread else time.perf_counter
        runners = {
            "the library, in one call": rate(len(texts), lambda: model.analyze(texts)),
            f"the server, {CLIENTS} clients": rate(len(texts), lambda: asyncio.run(crowd(port, iter(texts))), clock),
        }
        race("Single reviews", rounds, runners)


def _seconds(arguments):
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, used


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="first,reviews,server")
    parser.add_argument("--reviews", type=int, default=384)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    files = sorted(arguments.data.glob("dmaste/*/test.txt"))
    every = list(dict.fromkeys(row.text for file in files for row in read(file)))
    describe_machine()
    for part in arguments.only.split(","):
        globals()[part](random.Random(0).sample(every, arguments.reviews), arguments.rounds)
