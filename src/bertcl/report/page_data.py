"""The figures and the reviews as the page's script reads them, in templates/findings/reviews.js."""

import hashlib
import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice, pairwise, starmap
from typing import Any

from markupsafe import Markup

from bertcl.core.pages import visible
from bertcl.report.findings import Findings
from bertcl.report.periods import Calendar
from bertcl.report.quotes import Shown, Span
from bertcl.report.reasons import REST
from bertcl.report.reviews import NEGATIVE, REQUEST, Mention
from bertcl.report.summary import Placed

Json = dict[str, Any]

_BATCH = 1000  # reviews, which a browser reads or searches in a few milliseconds
_LONG = re.compile("[\U00010000-\U0010ffff]")  # JavaScript counts each of these characters as two.


class PageData:
    """Topics, labels, reasons and groups are each listed once, and everything else gives their places."""

    def __init__(self, findings: Findings) -> None:
        (self._summary, self._figures), self._sheet = findings.worked_out(), findings.sheet()
        self._has_quotes, self._read = self._summary["quotes"], self._figures.placed()
        self._unread = self._figures.unread if self._has_quotes else []
        self._topics = {topic["topic"]: place for place, topic in enumerate(self._figures.topics)}
        kinds = {REST: "rest"} | {it["reason"]: it["kind"] for topic in self._figures.listed for it in topic["reasons"]}
        self._reasons = {reason: (place, kind) for place, (reason, kind) in enumerate(kinds.items())}
        self._groups = [
            {name: place for place, name in enumerate(dict.fromkeys(it.groups[at] for it in self._read + self._unread))}
            for at in range(len(self._summary["groups"]))
        ]

    def about(self) -> Markup:
        about = {key: self._summary[key] for key in ("reviews", "labels", "is_polar", "quotes", "baseline")}
        about |= {
            "topics": list(self._listed()),
            "reasons": [{"reason": reason, "kind": kind} for reason, (_, kind) in self._reasons.items()],
            "alerts": self._placing([it if it["harm"] else it | {"reviews": []} for it in self._summary["alerts"]]),
            "changes": self._placing(self._summary["changes"]),
            "columns": list(self._columns()),
            "trend": self._trend(),
            "stars": self._stars(),
        }
        # Edits are kept under it, so they never reach a page whose reviews or topics differ.
        sorting = [(it.day and it.day.toordinal(), [each.topic for each in it.review.mentions]) for it in self._read]
        digest = hashlib.sha256(json.dumps([about, sorting]).encode()).hexdigest()[:16]
        return _script_json(_without_controls(about) | {"digest": digest})

    def batches(self) -> Iterator[Markup]:
        """The newest reviews are first. With no quotes, not even their order tells which row each one was."""
        if self._has_quotes:
            every = [(it, True) for it in self._read] + [(it, False) for it in self._unread]
            every.sort(key=lambda pair: (-(pair[0].day or date.min).toordinal(), pair[0].review.row))
            packed: Iterator[list[Any]] = starmap(self._quoted, every)
        else:
            packed = iter(sorted(map(self._unquoted, self._read), key=repr))
        while batch := list(islice(packed, _BATCH)):
            yield _script_json(batch)

    def _quoted(self, placed: Placed, is_read: bool) -> list[Any]:
        review, day, stars, _ = placed
        long = [found.start() for found in _LONG.finditer(review.text)]

        def shifted(span: Span | None) -> Span | None:
            return (
                (span[0] + bisect_left(long, span[0]), span[1] + bisect_left(long, span[1])) if span and long else span
            )

        said = [
            [*self._mention(it), self._reasons[it.reason][0], *map(shifted, (it.clause, it.words_span, it.term_span))]
            for it in review.mentions
        ]
        cells = [day and day.isoformat(), self._group_places(placed), review.row, stars]
        return [said if is_read else None, *cells, review.text]

    def _unquoted(self, placed: Placed) -> list[Any]:
        """Only what the counts need: no row, no stars, and the period in place of the day."""
        starts = self._summary["trend"]["starts"] if self._summary["trend"] else []
        period = placed.day and starts[bisect_right(starts, placed.day.isoformat()) - 1]
        return [list(map(self._mention, placed.review.mentions)), period, self._group_places(placed)]

    def _mention(self, mention: Mention) -> list[Any]:
        return [self._figures.place[mention.topic], self._summary["labels"].index(mention.label), mention.harm]

    def _group_places(self, placed: Placed) -> list[int]:
        return [places[name] for places, name in zip(self._groups, placed.groups, strict=True)]

    def _placing(self, items: list[Json]) -> list[Json]:
        return [each | {"topic": self._topics.get(each["topic"])} for each in items]

    def _listed(self) -> Iterator[Json]:
        """Each topic has its rows of the sheet. A name that is also a request's leaves those of that kind to it."""
        figures, rows = self._figures, defaultdict(list)
        requested = {each["topic"] for each in figures.requests}
        for row in self._sheet:
            name, kind = row["topic"], row["kind"]
            is_request = name in requested and (kind == REQUEST or name not in self._topics)
            rows[name.casefold(), is_request].append((self._example(row["example"]), kind))
        ranked = len(figures.topics) + len(figures.requests)
        for place, topic in enumerate(figures.listed):
            is_request = len(figures.topics) <= place < ranked
            yield {key: topic[key] for key in ("topic", NEGATIVE, "given", "new", "baseline")} | {
                "is_request": is_request,
                "is_unranked": place >= ranked,
                "sheet": rows[topic["topic"].casefold(), is_request],
            }

    def _example(self, text: str) -> str:
        """The examples in a user's sheet are mostly quotes, from an earlier run."""
        return Shown(text, keep_personal=not self._summary["masked"]).text if self._has_quotes else ""

    def _columns(self) -> Iterator[Json]:
        for (name, groups), places in zip(self._summary["groups"].items(), self._groups, strict=True):
            differences = [
                {key: cell[key] for key in ("differs", "complaint_share", "low", "rest")}
                | {"group": places[group["group"]], "topic": self._topics.get(cell.get("topic"))}
                for group in groups
                for cell in (group, *group["topics"])
                if cell["differs"]
            ]
            # A group that has only unread reviews comes after these.
            sizes = [group["reviews"] for group in sorted(groups, key=lambda group: places[group["group"]])]
            yield {"name": name, "groups": list(places), "sizes": sizes, "differences": differences}

    def _trend(self) -> Json | None:
        if not (trend := self._summary["trend"]):
            return None
        calendar, starts = Calendar(trend["period"]), list(map(date.fromisoformat, trend["starts"]))
        edges = pairwise([*starts, calendar.start(calendar.number(starts[-1]) + 1)])
        periods = [
            {"from": f"{start}", "to": f"{end - timedelta(1)}", "name": calendar.name(start), "reviews": size}
            for (start, end), size in zip(edges, trend["reviews"], strict=True)
        ]
        return {"column": trend["column"], "period": trend["period"], "periods": periods}

    def _stars(self) -> Json | None:
        if not (stars := self._summary["stars"]):
            return None
        disagreeing = Counter(each["text_is"] for each in stars["disagreements"])
        scale = {key: stars[key] for key in ("column", "out_of", "rated", "mean")}
        return scale | {"costs": self._placing(stars["costs"]), "disagreeing": disagreeing}


def _without_controls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_controls(each) for key, each in value.items()}
    return list(map(_without_controls, value)) if isinstance(value, list | tuple) else visible(value)


def _script_json(value: Any) -> Markup:
    """Without "<", nothing in it can end the element that holds it."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))
