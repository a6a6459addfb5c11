"""How long does a small request wait while two huge ones run?

python benchmarks/fairness.py [MODEL] [--characters 900000] [--seconds 20]

It serves MODEL on loopback. Two clients each send one huge review, and a third sends one small review after another.
After `--seconds` the two hang up, and the server's processor time shows whether their work was dropped.
The exit status is 1 if a small request took over a second.
"""

import argparse
import http.client
import json
import select
import statistics
import sys
import time
from pathlib import Path

from load import TOKEN, serving

from bertcl import read, samples

SMALL = "The room was lovely, but the breakfast was cold."


def send(port: int, text: str) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    connection.request("POST", "/v1/analyze", json.dumps({"items": [{"text": text}]}), headers)
    return connection


def wait_for_small(port: int) -> float:
    start = time.perf_counter()
    response = send(port, SMALL).getresponse()
    if response.status != 200:
        sys.exit(response.read().decode())
    return time.perf_counter() - start


def describe(title: str, waits: list[float]) -> None:
    print(f"| {title} | {len(waits)} | {1000 * statistics.median(waits):,.0f} ms | {1000 * max(waits):,.0f} ms |")


def main(options: argparse.Namespace) -> bool:
    sentences = sorted({row.text for file in samples.DOMAINS.values() for row in read(file)})
    # The numbers keep any two passages apart, so that none can be answered from another.
    passages = (f"{number}. {sentences[number % len(sentences)]}" for number in range(options.characters // 10))
    prose = " ".join(passages)
    with serving(options.model, options.workers) as (server, port):
        print("| small requests | number | median | longest |\n|---|---|---|---|")
        describe("alone", [wait_for_small(port) for _ in range(20)])
        huge = [send(port, text) for text in (prose[: options.characters], prose[-options.characters :])]
        waits, deadline = [], time.perf_counter() + options.seconds
        while time.perf_counter() < deadline and len(select.select([each.sock for each in huge], [], [], 0.1)[0]) < 2:
            waits.append(wait_for_small(port))
        describe(f"beside two of {options.characters:,} characters", waits)
        answered = len(select.select([each.sock for each in huge], [], [], 0)[0])
        for connection in huge:
            connection.close()
        time.sleep(1)
        print(f"\n{answered} of the huge ones had been answered when they hung up.")
        print(f"From a second later, the server used {server.cpu_percent(2):.0f}% of a core.")
    return max(waits) <= 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, nargs="?", help="by default the ready model")
    parser.add_argument("--characters", type=int, default=900_000)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--workers", type=int, help="passed to the server")
    sys.exit(0 if main(parser.parse_args()) else 1)
