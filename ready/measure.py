"""Does a model hear complaints, with no labels? python -m ready.measure DATA [--model FOLDER] [--on-dev]

Settings are chosen with --on-dev, which reads none of the reviews that are scored without it.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from bertcl import Model, Review, read
from bertcl.data import stream_texts
from bertcl.data.parts import join
from bertcl.evaluation.metrics import found_scores, overlap
from corpus import marks
from ready import weak
from ready.written import heading_of

Figures = Iterator[tuple[str, float]]

_DEV_TRADES = ("car-repairs", "toys")
_PRAISE_IS_FREE = ("absent", "non-answer", "rival", "near-harm")  # "It never leaks" may be praise, or nothing.
_PASTED = {"Cancelled Flight": "cancel", "Late Flight": "late", "Flight Booking Problems": "booking"}
_RAW_REVIEWS = 700  # of each file


def products(model: Model, data: Path, split: str) -> Figures:
    rows = [row for product in ("book", "grocery") for row in read(data / "dmaste" / product / f"{split}.txt")]
    found = found_scores(rows, analyses := model.analyze(list(dict.fromkeys(row.text for row in rows))))
    for name in ("complaints", "triplets"):
        yield from ((f"{name}, {part}", getattr(found[name], part)) for part in ("f1", "precision", "recall"))
    yield "reviews with harm", fmean(map(_harms, analyses))


def trades(model: Model, names: Sequence[str]) -> Figures:
    """A review is right if it is heard to complain or ask, and to praise, exactly when it is marked so."""
    rows = [row for name in names for row in marks.read(marks.TRADES / f"{name}.tsv")]
    texts = [join({"": row.text}, {"": heading_of(row)})[0] for row in rows]
    right = defaultdict(list)
    for row, analysis in zip(rows, model.analyze(texts), strict=True):
        labels, shift = {mark.label for mark in row.marks}, len(analysis.text) - len(row.text)
        praises = any(each.label == "positive" for each in analysis.opinions)
        asks = any(each.request for each in analysis.opinions)
        is_right = (_complains(analysis) or asks) == bool(labels & {"negative", "request"})
        is_right &= praises == ("positive" in labels) or row.kind in _PRAISE_IS_FREE
        right[row.kind].append(is_right and (asks or row.kind != "wish"))
        right["harm found" if any(mark.harm for mark in row.marks) else "harm invented"].append(_harms(analysis))
        right["complaints beside praise"] += [
            any(
                each.label == "negative" and each.start - shift < mark.span[1] and mark.span[0] < each.end - shift
                for each in analysis.opinions
            )
            for mark in row.marks
            if row.kind == "beside" and mark.label == "negative"
        ]
    yield from ((f"{kind} ({len(its)})", fmean(its)) for kind, its in sorted(right.items()))
    yield "mean of the kinds", fmean(fmean(its) for kind, its in right.items() if kind in marks.KINDS)


def tweets(model: Model, data: Path) -> Figures:
    """Those whose labellers agreed, with as many complaints as others."""
    rows = [
        row for row in weak.rows_of(data / "problems/airline-tweets.csv") if row["airline_sentiment_confidence"] == "1"
    ]
    texts = defaultdict(list)
    for row in rows:
        text = re.sub("|".join(_PASTED), lambda pasted: _PASTED[pasted[0]], row["text"])
        texts[row["airline_sentiment"] == "negative"].append(text)
    complaints = random.Random(0).sample(texts[True], len(texts[False]))
    yield "f1", _f1(model, dict.fromkeys(complaints, True) | dict.fromkeys(texts[False], False))


def languages(model: Model, data: Path) -> Figures:
    found = {}
    for path in sorted(data.glob("languages/*.txt")):
        lines = (line.partition("####") for line in path.read_text(encoding="utf-8").splitlines())
        found[path.stem] = _f1(model, {text: "'negative'" in labels for text, _, labels in lines})
    yield from found.items()
    yield "mean but for English", fmean(f1 for language, f1 in found.items() if language != "en")


def real_reviews(model: Model, data: Path) -> Figures:
    """Some of these reports of harm are true, so this is the most that the false alarms can be."""
    for path in sorted(data.glob("raw/*.csv")):
        texts = [row.text for row in stream_texts(path)]
        analyses = model.analyze(random.Random(0).sample(texts, min(_RAW_REVIEWS, len(texts))))
        yield f"{path.stem}, with harm", fmean(map(_harms, analyses))


def rated(model: Model, data: Path) -> Figures:
    rows = random.Random(0).sample(weak.rows_of(data / "weak/cebab/dev.csv"), 500)
    yield "restaurants", _f1(model, {row["description"]: "Negative" in row.values() for row in rows})
    hotels = [row for path in sorted(data.glob("weak/hotels/*")) for row in weak.rows_of(path)[:: 2 * weak.DEV_HOTELS]]
    parts = [part for row in hotels for part in weak.hotel_parts(row)]
    yield "hotels in ten languages", _f1(model, {each.text: "negative" in each.stretches[0].holds for each in parts})


def _f1(model: Model, complaining: dict[str, bool]) -> float:
    found = map(_complains, model.analyze(list(complaining)))
    return overlap(*([{True} & {each} for each in side] for side in (complaining.values(), found))).f1


def _complains(analysis: Review) -> bool:
    return any(each.label == "negative" for each in analysis.opinions)


def _harms(analysis: Review) -> bool:
    return any(each.harm for each in analysis.opinions)


def report(model: Model, data: Path, on_dev: bool) -> None:
    parts = {
        "book and grocery": products(model, data, "dev" if on_dev else "test"),
        "trades": trades(model, [name for name in marks.HELD_OUT if (name in _DEV_TRADES) == on_dev]),
    }
    if on_dev:
        parts["rated"] = rated(model, data)
    else:
        parts |= {"tweets": tweets(model, data), "languages": languages(model, data), "raw": real_reviews(model, data)}
    for name, figures in parts.items():
        print(f"{name}:", "; ".join(f"{figure} {100 * value:.1f}" for figure, value in figures), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="without it, the ready model")
    parser.add_argument("--on-dev", action="store_true")
    arguments = parser.parse_args()
    report(Model.open(arguments.model) if arguments.model else Model.ready(), arguments.data, arguments.on_dev)
