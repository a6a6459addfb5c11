"""Whether the findings are true, and what they cost, with the ready model on the raw exports.

python benchmarks/findings.py ../shared/data/raw [ratings] [scale] [languages]
"""

import random
import resource
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from bertcl import Model
from bertcl.data import stream_texts
from bertcl.data.language import identify
from bertcl.pipelines import find
from bertcl.report import Findings, findings_file

RATED = {"comp_benefits": "pay", "senior_mgmt": "management", "work_life_balance": "working hours"}
RATED |= {"culture_values": "culture", "career_opp": "career progression"}


def ratings(model, folder):
    """A review's sentiment on a topic is the mean of its opinions there, each 1, 0 or -1."""
    reviews = model.analyze(folder / "employers.csv")
    findings, signs = (
        find(reviews, embed=model.embed, topics=dict.fromkeys(RATED.values())),
        {"positive": 1, "negative": -1},
    )
    merged = list(findings.with_topics(reviews))
    for column, topic in RATED.items():
        said = [(a.columns[column], [signs.get(o.label, 0) for o in a.opinions if o.topic == topic]) for a in merged]
        stars, sentiment = np.array([(float(rating), np.mean(its)) for rating, its in said if rating and its]).T
        means = " ".join(f"{sentiment[stars == each].mean():+.2f}" for each in range(1, 6))
        r = np.corrcoef(stars, sentiment)[0, 1]
        print(f"{topic} and {column}: {len(stars)} reviews, r = {r:.2f}; 1 to 5: {means}")


def scale(model, folder):
    """1,000 analyses, up to 100 times over. In each copy, rare opinions get a word added, so that they stay as rare."""
    rows = list(stream_texts(folder / "memory-cards.csv"))[:1000]
    started = time.process_time()
    reviews = model.analyze(rows)
    analysis_seconds = time.process_time() - started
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

    find(reviews[:10], embed=model.embed).summary()  # The first run ever reads the catalogue.
    for copies in 1, 10, 100:
        findings = Findings(embed=model.embed, by="shop", date="reviewTime", stars="overall")
        started = time.process_time()
        for copy in range(copies):  # As in the command, only the findings keep a review. Each has a text of its own.
            for a in reviews:
                shop = replace(a, row=0, columns=a.columns | {"shop": f"shop {copy % 40}"})
                findings.add(varied(shop, copy))
        with tempfile.TemporaryDirectory() as scratch:
            with findings_file(page := Path(scratch, "page.html"), findings):
                pass
            seconds, size = time.process_time() - started, page.stat().st_size
        share, peak = seconds / (copies * analysis_seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(f"{findings.reviews:,} reviews: findings and page take {seconds:.1f} s, {share:.0%} of the analysis")
        print(f"  page {size / 1e6:.1f} MB, peak memory {peak / 1e9:.2f} GB")


def languages(_, folder):
    """The raw exports are in English but for a few reviews, and each file of hotels is in one language."""
    for path in sorted([*folder.glob("*.csv"), *folder.parent.glob("weak/hotels/*.csv")]):
        options = {} if path.parent == folder else {"text": ["Upside_Review", "Downside_Review"]}
        found = Counter(identify(row.text) for row in stream_texts(path, **options) if not row.error)
        print(f"{path.stem}: {dict(found.most_common())}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ratings, scale, languages)}
    for name in sys.argv[2:] or parts:
        parts[name](Model.ready(), Path(sys.argv[1]))
