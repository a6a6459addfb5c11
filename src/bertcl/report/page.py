"""The page of findings. Its tables are plain HTML, and one small script shows the quotes behind each number."""

import base64
import hashlib
import json
import random
from collections import Counter
from collections.abc import Iterator
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

from markupsafe import Markup

from bertcl.core.pages import write_page
from bertcl.report.headlines import headlines, reasons
from bertcl.report.periods import Calendar
from bertcl.report.quotes import Quote, quote
from bertcl.report.reviews import Counted, Mention
from bertcl.report.summary import COMPARED, Figures

Json = dict[str, Any]

_QUOTE_BYTES = 8_000_000
_SOLID = 20  # A period with fewer reviews is drawn pale.
_WORST, _LIKED, _LISTED, _GROUPS = 10, 4, 150, 30


def write_findings_page(path: Path, summary: Json, figures: Figures) -> None:
    topics = figures.listed
    worst = [each for each in summary["topics"][:_WORST] if each["negative"] or not summary["is_polar"]]
    rest = summary["topics"][len(worst) :]
    liked = sorted((each for each in rest if each["positive"] > each["negative"]), key=lambda each: -each["positive"])
    places = {id(each): place for place, each in enumerate(topics)}
    quoted = [number for number, review in enumerate(figures.reviews) if review.mentions and summary["quotes"]]
    reviews = list(_sample(figures, quoted, summary))
    data = {"topics": [each["topic"] for each in topics], "columns": list(figures.groups), "labels": summary["labels"]}
    data["is_sample"] = len(reviews) < len(quoted)
    script = files("bertcl.report").joinpath("templates/findings.js").read_text(encoding="utf-8")
    write_page(
        path,
        "findings.html",
        **summary,
        sentences=headlines(summary),
        worst=worst,
        liked=liked[:_LIKED],
        rest=rest[:_LISTED],
        compared=[each["topic"] for each in worst[:COMPARED]],
        shown_groups={column: _largest(groups) for column, groups in summary["groups"].items()},
        named={each["topic"]: each for each in summary["topics"]},
        place=lambda topic: places[id(topic)],
        reasons=reasons,
        period_name=lambda start: Calendar(summary["trend"]["period"]).name(date.fromisoformat(start)),
        examples=_examples(figures, topics) if summary["quotes"] else {},
        scale_of=_scale,
        solid_size=_SOLID,
        held=(len(reviews), len(quoted)),
        data=Markup(f"[{_script_json(data)},[{','.join(reviews)}]]"),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _scale(counts: list[int], sizes: list[int]) -> float:
    """The highest share in a chart. A lone complaint in a period of few reviews would flatten the other bars."""
    shares = [(count > 1 or size >= _SOLID, count / size) for count, size in zip(counts, sizes, strict=True) if count]
    return max(shares, default=(True, 0.01))[1]


def _largest(groups: list[Json]) -> list[Json]:
    """In their order, those that differ from the rest and then the largest."""
    kept = sorted(groups, key=lambda each: (each["differs"] != "worse", -each["reviews"]))[:_GROUPS]
    names = {each["group"] for each in kept}
    return [each for each in groups if each["group"] in names]


def _sample(figures: Figures, numbers: list[int], summary: Json) -> Iterator[str]:
    """As many reviews as the page has room for, as JSON. Each number on it gets its first quote, then its second..."""
    disagreeing = {each["row"] for each in summary["stars"]["disagreements"]} if summary["stars"] else set()
    listed = [{each["reason"] for each in topic["reasons"]} for topic in summary["topics"][:_LISTED]]
    seen, turns = Counter[object](), {}
    for number in random.Random(0).sample(numbers, len(numbers)):
        review, day = figures.reviews[number], figures.days[number]
        slices = [None, day and (day.year, day.month), *(names[number] for names in figures.groups.values())]
        cells: set[object] = {review.row in disagreeing}
        for each in review.mentions:
            place = figures.place[each.topic]
            cells.update((min(place, _LISTED), each.label, key) for key in slices[: None if place < _WORST else 1])
            if place < len(listed) and each.reason in listed[place]:
                cells.add((place, each.reason))
        turns[number] = min(seen[cell] for cell in cells)
        seen.update(cells)
    room, kept = _QUOTE_BYTES, {}
    for number in sorted(turns, key=turns.__getitem__):
        review, day = figures.reviews[number], figures.days[number]
        groups = [names[number] for names in figures.groups.values()]
        said = [_mention(each, figures, summary["labels"]) for each in review.mentions]
        cells_ = [review.row, day and day.isoformat(), figures.stars[number], groups, review.row in disagreeing]
        line = _script_json([*cells_, review.text, said])
        if (size := len(line.encode(errors="replace")) + 1) <= room:
            room, kept[number] = room - size, line
        elif room < 1000:
            break
    return (kept[number] for number in sorted(kept))


def _mention(mention: Mention, figures: Figures, labels: list[str]) -> list[Any]:
    spans = [span or 0 for span in (mention.words_span, mention.term_span)]
    return [figures.place[mention.topic], labels.index(mention.label), mention.reason, *spans]


def _script_json(value: Any) -> str:
    """Without "<", nothing in it can end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _examples(figures: Figures, topics: list[Json]) -> dict[tuple[int, str], tuple[int, Quote]]:
    """For each topic and label, the row and the sentence of a review that gives the commonest reason."""
    best: dict[tuple[int, str], tuple[tuple[bool, bool, int], Counted, Mention]] = {}
    commonest = {
        (n, each["label"]): each["reason"] for n, topic in enumerate(topics) for each in topic["reasons"][::-1]
    }
    for review in figures.reviews:
        for each in review.mentions:
            key = figures.place[each.topic], each.label
            fit = each.reason == commonest.get(key), each.words == each.reason, -abs(len(review.text) - 120)
            if key not in best or fit > best[key][0]:
                best[key] = fit, review, each
    return {
        key: (review.row, quote(review.text, *(each.words_span or each.term_span or (None, None))))
        for key, (_, review, each) in best.items()
    }
