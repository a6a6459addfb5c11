"""Whether the findings are true, and what they cost, with the ready model on the raw exports.

python benchmarks/findings.py ../shared/data/raw [planted] [ratings] [scale] [languages]
"""

import random
import resource
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from bertcl import Model
from bertcl.data import stream_texts
from bertcl.data.language import identify
from bertcl.pipelines import find
from bertcl.report import Findings, findings_file

PLANTED = {
    "delivery": [
        "Delivery took three weeks.",
        "The shipping was painfully slow.",
        "It arrived very late.",
        "The courier lost it for days.",
        "I waited a month for it to arrive.",
    ],
    "heat": [
        "It gets very hot after ten minutes.",
        "The card overheats in my camera.",
        "Becomes too hot to touch.",
        "It runs burning hot when I copy files.",
        "The heat it gives off is worrying.",
    ],
    "packaging": [
        "The packaging was torn open.",
        "It came in a crushed box.",
        "The parcel arrived damaged.",
        "My package was ripped and wet.",
        "The envelope had been squashed in the post.",
    ],
}
RATED = {"comp_benefits": "pay", "senior_mgmt": "management", "work_life_balance": "hours"}
RATED |= {"culture_values": "culture", "career_opp": "progression"}


def planted(model, folder):
    """Of 1,000 reviews over a year, a quarter of those in the last two months get one of five wordings added."""
    chance = random.Random(0)
    rows = chance.sample([row for row in stream_texts(folder / "memory-cards.csv") if not row.error], 1000)
    days = [date(2025, 1, 1) + timedelta(chance.randrange(365)) for _ in rows]
    plain = model.analyze([replace(row, columns={"day": day}) for row, day in zip(rows, days, strict=True)])
    chosen = [number for number, day in enumerate(days) if day.month > 10][::4]
    for name, wordings in PLANTED.items():
        reviews = list(plain)
        edited = (replace(plain[n], text=f"{rows[n].text}\n{wordings[i % 5]}") for i, n in enumerate(chosen))
        for number, review in zip(chosen, model.analyze(edited), strict=True):
            reviews[number] = review
        findings = find(reviews, embed=model.embed, date="day")
        merged, (summary, figures) = list(findings.with_topics(reviews)), findings.worked_out()
        topics = Counter(
            topic
            for n in chosen
            for topic in {o.topic for o in merged[n].opinions if o.end > len(rows[n].text) and o.label == "negative"}
        )
        print(f"{name}: {len(chosen)} planted, found under {dict(topics.most_common())}")
        print("  changes:", [(each["topic"], each["direction"], each["since"]) for each in summary["changes"]])
        quiet = 0
        for _ in range(200):
            quiet += not figures.over_time("day", chance.sample(figures.days, len(figures.days)))["changes"]
        print(f"  with the dates shuffled, no change is named in {quiet} of 200 runs")


def ratings(model, folder):
    """A review's sentiment on a topic is the mean of its opinions there, each 1, 0 or -1."""
    reviews = model.analyze(folder / "employers.csv")
    findings, signs = find(reviews, embed=model.embed), {"positive": 1, "negative": -1}
    merged = list(findings.with_topics(reviews))
    for column, word in RATED.items():
        topic = next(each["topic"] for each in findings.summary()["topics"] if word in each["terms"])
        said = [(a.columns[column], [signs.get(o.label, 0) for o in a.opinions if o.topic == topic]) for a in merged]
        stars, sentiment = np.array([(float(rating), np.mean(its)) for rating, its in said if rating and its]).T
        means = " ".join(f"{sentiment[stars == each].mean():+.2f}" for each in range(1, 6))
        r = np.corrcoef(stars, sentiment)[0, 1]
        print(f"{topic} and {column}: {len(stars)} reviews, r = {r:.2f}; 1 to 5: {means}")


def scale(model, folder):
    """1,000 analyses, 100 times over. In each copy, rare opinions get a word added, so that they stay as rare."""
    rows = list(stream_texts(folder / "memory-cards.csv"))[:1000]
    started = time.process_time()
    reviews = model.analyze(rows)
    analysis_seconds = 100 * (time.process_time() - started)
    counts, chance = Counter(each.opinion.lower() for a in reviews for each in a.opinions), random.Random(0)
    words = " ".join(counts).split()

    def varied(analysis, copy):
        text, opinions = f"{analysis.text} {copy}", []
        for each in analysis.opinions:
            if counts[each.opinion.lower()] == 1:
                start, text = len(text) + 1, f"{text} {each.opinion} {chance.choice(words)}"
                each = replace(each, opinion=text[start:], start=start, end=len(text))
            opinions.append(each)
        return replace(analysis, text=text, opinions=tuple(opinions))

    findings, started = Findings(embed=model.embed, by="shop", date="reviewTime", stars="overall"), time.process_time()
    for copy in range(100):  # As in the command, only the findings keep a review. Each has a text of its own.
        for a in reviews:
            shop = replace(a, row=0, columns=a.columns | {"shop": f"shop {copy % 40}"})
            findings.add(varied(shop, copy))
    with tempfile.TemporaryDirectory() as scratch:
        with findings_file(page := Path(scratch, "page.html"), findings):
            pass
        seconds, size = time.process_time() - started, page.stat().st_size
    print(
        f"{findings.reviews:,} reviews: findings take {seconds:.0f} s, {seconds / analysis_seconds:.0%} of the analysis"
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"  page {size / 1e6:.1f} MB, peak memory {peak / 1e9:.2f} GB")


def languages(_, folder):
    """The raw exports are in English but for a few reviews, and each file of hotels is in one language."""
    for path in sorted([*folder.glob("*.csv"), *folder.parent.glob("weak/hotels/*.csv")]):
        options = {} if path.parent == folder else {"text": ["Upside_Review", "Downside_Review"]}
        found = Counter(identify(row.text) for row in stream_texts(path, **options) if not row.error)
        print(f"{path.stem}: {dict(found.most_common())}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planted, ratings, scale, languages)}
    for name in sys.argv[2:] or parts:
        parts[name](Model.ready(), Path(sys.argv[1]))
