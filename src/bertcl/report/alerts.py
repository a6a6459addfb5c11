"""What someone should look at today: harm, new problems, and problems that got worse."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from bertcl.core.pages import counted, percent, visible
from bertcl.report.discovery import fewest
from bertcl.report.reviews import NEGATIVE
from bertcl.report.statistics import ALPHA, FEW_COMPLAINTS, fisher
from bertcl.report.summary import Figures

Json = dict[str, Any]

_HARMS = {"health": "harm to health", "safety": "a danger", "privacy": "a breach of privacy"}


def compare(figures: Figures, earlier: Mapping[str, tuple[int, int]], size: int) -> list[Json | None]:
    """Each topic's share of complaints then and now.

    `earlier` has a topic's complaints then, and out of how many reviews. One that it lacks had none among `size` that
    anyone saw, so it is tested against as many as could have gone unseen. If it is the user's own, nobody looked for it
    then, and it is not compared.
    """
    reviews, unseen = len(figures.reviews), min(size, fewest(figures.complaining))
    counts = [(it[NEGATIVE], *earlier.get(it["topic"], (0, size)), it["topic"] in earlier) for it in figures.topics]
    level = ALPHA / max(1, sum(now + then >= FEW_COMPLAINTS for now, then, *_ in counts))

    def compared(now: int, then: int, among: int, is_counted: bool) -> Json:
        tested = then if is_counted else min(unseen, now * among // reviews)
        differs = now + then >= FEW_COMPLAINTS and fisher(now, reviews, now + tested, reviews + among) < level
        direction = None if not differs else "worse" if now / reviews > then / among else "better"
        return {"before": then / among, "after": now / reviews, "complaints_before": then, "direction": direction}

    return [
        compared(now, then, among, is_counted)
        if reviews and (now or then) and (is_counted or not topic["given"])
        else None
        for topic, (now, then, among, is_counted) in zip(figures.topics, counts, strict=True)
    ]


def alerts(figures: Figures) -> list[Json]:
    harmed: dict[tuple[int, str], dict[int, None]] = defaultdict(dict)
    complained: dict[int, dict[int, None]] = defaultdict(dict)
    for review in figures.reviews:
        for each in review.mentions:
            if each.harm:
                harmed[figures.place[each.topic], each.harm][review.row] = None
            if each.label == NEGATIVE:
                complained[figures.place[each.topic]][review.row] = None
    found = [
        _alert("harm", figures.listed[place], rows, f"{counted(len(rows), 'report')} of {_HARMS.get(harm, harm)}", harm)
        for (place, harm), rows in sorted(harmed.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    risen = [_alert(kind, figures.topics[at], complained[at], text) for at, kind, text in _risen(figures)]
    return found + sorted(risen, key=lambda each: each["kind"])


def _risen(figures: Figures) -> Iterator[tuple[int, str, str]]:
    """With a sheet and no baseline, a new topic is tested as if the sheet came from an export of this size.

    That holds only if the sheet has most of the other complaints. What a few questions leave out is no news.
    """
    assumptions = compare(figures, {}, len(figures.reviews))
    inside, outside = (sum(it[NEGATIVE] for it in figures.topics if it["given"] == side) for side in (True, False))
    for place, (topic, assumed) in enumerate(zip(figures.topics, assumptions, strict=True)):
        change = topic["baseline"] or (assumed if topic["new"] and inside > outside - topic[NEGATIVE] else None)
        if change and change["direction"] == "worse":
            now = f"{percent(change['after'])} of reviews ({topic[NEGATIVE]:,})"
            if topic["new"]:
                yield place, "new", f"A new problem, in {now}"
            else:
                yield place, "worse", f"Complaints rose from {percent(change['before'])} to {now}"


def _alert(kind: str, topic: Json, rows: Mapping[int, None], text: str, harm: str | None = None) -> Json:
    text = f"{text}: “{visible(topic['topic'])}”."
    return {"kind": kind, "topic": topic["topic"], "reviews": list(rows), "harm": harm, "text": text}
