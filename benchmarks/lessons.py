"""Does a first lesson hold, and what does it cost elsewhere?

python benchmarks/lessons.py DATA [--taught 16]

A new domain learns 16 sentences on books or on groceries, and nothing else. Each has one complaint, which the ready
model misses. It is then asked for those, for near-copies of them, and for the opinions of 40 other reviews.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from bertcl import Model, read
from bertcl.data.prose import sentences
from bertcl.data.spans import locate_opinion

PRODUCTS = ("book", "grocery")
OTHERS = 40
OFFSETS = ("start", "end", "opinion_start", "opinion_end")


def complains(model, texts, domain=None):
    return [any(each.label == "negative" for each in review.opinions) for review in model.analyze(texts, domain)]


def missed(rows):
    """Each sentence whose only opinion is a complaint that the ready model does not find."""
    by_sentence = defaultdict(list)
    for row in rows:
        if place := locate_opinion(row):
            for text in (row.text[start:end] for start, end in sentences(row.text) if start <= place[0] < end):
                aspect = row.aspect if row.aspect in text else ""
                by_sentence[text].append(replace(row, text=text, aspect=aspect, **dict.fromkeys(OFFSETS)))
    alone = [row for row, *more in by_sentence.values() if row.label == "negative" and not more]
    found = complains(Model.ready(), [row.text for row in alone])
    return [row for row, is_found in zip(alone, found, strict=True) if not is_found and row.opinion in row.text]


def scores(model, rows, domain=None):
    found = model.evaluate(rows, domain).found
    return ", ".join(f"{name} F1 {100 * found[name].f1:.1f}" for name in ("triplets", "complaints"))


def main(data, taught):
    for product in PRODUCTS:
        rows = [row for name in ("test.txt", "dev.txt") for row in read(data / "dmaste" / product / name).labelled()]
        texts = list(dict.fromkeys(row.text for row in rows))[:OTHERS]
        others, lesson = (
            [row for row in rows if row.text in texts],
            missed(row for row in rows if row.text not in texts),
        )
        lesson = lesson[:taught]
        with tempfile.TemporaryDirectory() as folder:
            (model := Model.create(folder)).learn(product, lesson)
            found = sum(complains(model, [row.text for row in lesson], product))
            copies = sum(complains(model, [f"Well, {row.text[0].lower()}{row.text[1:]}" for row in lesson], product))
            print(f"{product}: {found} of {len(lesson)} found, and {copies} near-copies")
            print(f"  other reviews: {scores(Model.ready(), others)} -> {scores(model, others, product)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--taught", type=int, default=16)
    main(**vars(parser.parse_args()))
