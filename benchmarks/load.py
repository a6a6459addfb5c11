"""Is `bertcl serve` right, fast and bounded under load?

python benchmarks/load.py MODEL [--file REVIEWS] [--items 1 8 32]

It serves a copy of MODEL on loopback. Each client sends its next request, to a random domain, when it has the last
one's answer. Every answer is compared with the library's, and a new revision is saved in the middle of each run.
The exit status is 1 if an answer was wrong, a request failed, or a revision was not taken up.
"""

import argparse
import asyncio
import json
import logging
import os
import random
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from bertcl import Model, read, samples

TOLERANCE = 1e-5
TOKEN = secrets.token_urlsafe()
Pair = tuple[str, str]
Expected = dict[str, list[tuple[Pair, dict[str, float]]]]  # domain -> its items, each with the library's scores


@dataclass
class Run:
    answered: list[float] = field(default_factory=list)  # the seconds that each took
    shed: list[float] = field(default_factory=list)
    errors: int = 0
    revisions: set[int] = field(default_factory=set)
    seconds: float = 0.0


def library(model: Model, pairs: list[Pair], per_domain: int) -> tuple[Expected, float]:
    """The right answers, and the items a second with one call for each domain, at the best of three passes."""
    chance = random.Random(0)
    work = {name: chance.sample(pairs, min(per_domain, len(pairs))) for name in model.domains}
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        answers = {name: model.predict(items, name) for name, items in work.items()}
        seconds.append(time.perf_counter() - start)
    expected = {name: [((a.text, a.aspect), a.scores) for a in its] for name, its in answers.items()}
    return expected, sum(map(len, work.values())) / min(seconds)


@contextmanager
def serving(folder: Path | None, workers: int | None) -> Iterator[tuple[psutil.Popen, int]]:
    command = [sys.executable, "-m", "bertcl", "serve", *filter(None, [folder]), "--port", "0"]
    command += ["--workers", str(workers)] if workers else []
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"BERTCL_TOKEN": TOKEN}) as server:
        try:
            for line in server.stderr:
                if match := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    threading.Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
                    yield server, int(match[1])
                    return
                sys.stderr.write(line)
            sys.exit("The server did not start.")
        finally:
            server.terminate()


async def post(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, path: str, body: dict) -> tuple[str, bytes]:
    """Speaks HTTP itself, since a client library would take a good part of the cores that the server is timed on."""
    sent = json.dumps(body)
    writer.write(
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(sent)}\r\n\r\n{sent}".encode()
    )
    head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
    return head, await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))


async def client(port: int, expected: Expected, items: int, deadline: float, run: Run, chance: random.Random) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while time.perf_counter() < deadline:
        domain = chance.choice(list(expected))
        asked = chance.choices(expected[domain], k=items)
        body = {"domain": domain, "items": [{"text": t, "aspect": a} for (t, a), _ in asked]}
        start = time.perf_counter()
        head, content = await post(reader, writer, "/v1/predict", body)
        seconds, status = time.perf_counter() - start, head.split()[1]
        if status == "429":
            run.shed.append(seconds)
            await asyncio.sleep(int(re.search(r"retry-after: (\d+)", head)[1]))
        elif status == "200" and agree(answers := json.loads(content)["predictions"], asked):
            run.answered.append(seconds)
            run.revisions.add(answers[0]["revision"])
        else:
            run.errors += 1
    writer.close()


def agree(answers: list[dict], asked: list[tuple[Pair, dict[str, float]]]) -> bool:
    return len(answers) == len(asked) and all(
        (answer["text"], answer["aspect"]) == pair
        and all(abs(answer["scores"][label] - score) <= TOLERANCE for label, score in scores.items())
        for answer, (pair, scores) in zip(answers, asked, strict=True)
    )


async def load(port: int, model: Model, expected: Expected, clients: int, items: int, seconds: float) -> Run:
    async def save_revision() -> None:
        """Pinning and its rollback switch the revision, and leave the right answers as they were."""
        await asyncio.sleep(seconds / 2)
        await asyncio.to_thread(model.rollback if model.domain(name).pinned else lambda: model.pin(name))

    run, start, name = Run(), time.perf_counter(), next(iter(expected))
    crowd = (client(port, expected, items, start + seconds, run, random.Random(n)) for n in range(clients))
    await asyncio.gather(save_revision(), *crowd)
    run.seconds = time.perf_counter() - start
    return run


def milliseconds(seconds: list[float], percentile: int) -> str:
    if len(seconds) < 2:
        return "-"
    return f"{1000 * statistics.quantiles(seconds, n=100, method='inclusive')[percentile - 1]:,.0f} ms"


def main(options: argparse.Namespace, folder: Path) -> bool:
    model = Model.open(shutil.copytree(options.model, folder))
    model.unpin(next(iter(model.domains)))
    files = [options.file] if options.file else samples.DOMAINS.values()
    pairs = [(row.text, row.aspect) for file in files for row in read(file)]
    expected, batch_rate = library(model, pairs, options.per_domain)
    print(f"The library, {len(expected)} domains, one call each: {batch_rate:,.0f} items a second\n")

    usual, items = options.clients, options.items[len(options.items) // 2]
    runs = [("one client", 1, 1), *(("steady", usual, count) for count in options.items)]
    runs += [("ten times", 10 * usual, items), *[("after it", usual, items)] * options.rounds]
    print("| load | clients | items a request | items a second | of the library | p50 | p99 | errors | shed ", end="")
    print("| p99 of a 429 | memory after |\n" + "|---" * 11 + "|")
    sound = True
    with serving(folder, options.workers) as (server, port):
        for title, clients, count in runs:
            run = asyncio.run(load(port, model, expected, clients, count, options.seconds))
            rate = len(run.answered) * count / run.seconds
            cells = [title, clients, count, f"{rate:,.0f}", f"{rate / batch_rate:.0%}"]
            cells += [milliseconds(run.answered, 50), milliseconds(run.answered, 99), run.errors, len(run.shed)]
            cells += [milliseconds(run.shed, 99), f"{server.memory_info().rss / 1e6:,.0f} MB"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            if len(run.revisions) != 2:
                print(f"Expected answers from two revisions, but got {sorted(run.revisions)}.", file=sys.stderr)
            sound &= not run.errors and len(run.revisions) == 2 and (clients > usual or not run.shed)
    return sound


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--file", type=Path, help="texts with aspects to send; by default the sample reviews")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--items", type=int, nargs="+", default=[1, 8, 32], help="items a request, a run for each")
    parser.add_argument("--seconds", type=float, default=15, help="the length of each run")
    parser.add_argument("--rounds", type=int, default=3, help="runs after the overload, to show that memory is flat")
    parser.add_argument("--per-domain", type=int, default=256, help="items in each of the library's calls")
    parser.add_argument("--workers", type=int, help="passed to the server")
    logging.getLogger("bertcl").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(parser.parse_args(), Path(scratch, "model")) else 1)
