"""Reviews whose problems are known, each set in a part to choose settings on (dev) and a part to report (test)."""

import ast
import csv
import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "corpus"))
import marks

REASONS = {
    "Customer Service Issue": "customer service",
    "Late Flight": "late flight",
    "Cancelled Flight": "cancelled flight",
    "Lost Luggage": "lost luggage",
    "Flight Booking Problems": "booking problems",
    "Flight Attendant Complaints": "flight attendants",
}
PASTED = {"Cancelled Flight": "cancel", "Late Flight": "late", "Flight Booking Problems": "booking"}
TRADES = {
    "dev": ["car-repairs", "dating-apps", "insurers", "toys"],
    "test": ["cruises", "dentists", "retail-employers", "water-companies"],
}
WHOLES = {"food general", "course general", "hotel general", "phone general"}  # verdicts, which are no problems
TWEETS = 1200
REVIEWS = 350
QUESTIONS = 1000
COMMONEST = 5


class Known(NamedTuple):
    texts: list[str]
    problems: list[set[str]]
    """Those of each text."""
    scored: list[str]
    spare: dict[str, list[str]]
    """Other texts of each problem, for a sheet."""


def table(path):
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.DictReader(file))


def shuffled(items):
    return random.Random(0).sample(items, len(items))


def tweets(data, part):
    """The negative ones that have one of the six reasons."""
    rows = shuffled(
        [row for row in table(data / "problems/airline-tweets.csv") if row["airline_sentiment"] == "negative"]
    )
    rows = [row for row in rows if row["negativereason"] in REASONS]
    pairs = [(re.sub("|".join(PASTED), lambda it: PASTED[it[0]], row["text"]), row["negativereason"]) for row in rows]
    mine = pairs[:TWEETS] if part == "dev" else pairs[TWEETS : 2 * TWEETS]
    spare = {name: [text for text, its in pairs[2 * TWEETS :] if its == reason] for reason, name in REASONS.items()}
    return Known([text for text, _ in mine], [{REASONS[its]} for _, its in mine], [*REASONS.values()], spare)


def roast(data, part, trade):
    """Its complaining reviews. The ready model learns from the train files, so the test part is the other two."""
    texts, problems = [], []
    for name in ["train"] if part == "dev" else ["dev", "test"]:
        for line in shuffled((data / "roast" / trade / f"{name}.txt").read_text("utf-8").splitlines()):
            text, _, marked = line.partition("####")
            if its := {each[1] for each in ast.literal_eval(marked or "[]") if each[2] == "negative"}:
                texts, problems = [*texts, text], [*problems, its - WHOLES]
    return Known(texts[:REVIEWS], problems[:REVIEWS], commonest(problems[:REVIEWS]), {})


def banking(data, part):
    train = shuffled(table(data / "problems/banking-train.csv"))
    rows = train[:QUESTIONS] if part == "dev" else table(data / "problems/banking-test.csv")
    kinds = sorted({row["category"] for row in train})
    spare = {kind: [row["text"] for row in train[QUESTIONS:] if row["category"] == kind] for kind in kinds}
    return Known([row["text"] for row in rows], [{row["category"]} for row in rows], kinds, spare)


def held_out(trade):
    """One of the corpus's trades that neither the ready model nor the catalogue has seen. It is model-labelled."""
    reviews = marks.read(marks.TRADES / f"{trade}.tsv")
    problems = [{it.problem for it in each.marks if it.label == "negative"} - {"Verdict"} for each in reviews]
    return Known([each.text for each in reviews], problems, commonest(problems), {})


def commonest(problems):
    return [name for name, _ in Counter(name for its in problems for name in sorted(its)).most_common(COMMONEST)]


def known_sets(data, part):
    trades = sorted(path.name for path in (data / "roast").iterdir())
    found = {"tweets": tweets(data, part)} | {f"roast {trade}": roast(data, part, trade) for trade in trades}
    return found | {f"corpus {trade}": held_out(trade) for trade in TRADES[part]}
