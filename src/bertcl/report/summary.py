"""The figures of the findings, as plain data. Every count is of reviews, so one long review cannot make a finding."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from bertcl.report import statistics
from bertcl.report.periods import Calendar, choose_calendar, without_strays
from bertcl.report.reasons import NO_REASON, REST
from bertcl.report.reviews import NEGATIVE, POSITIVE, Counted
from bertcl.report.statistics import FEW_COMPLAINTS, FEW_REVIEWS
from bertcl.report.topics import OTHER, OVERALL, Topic

Json = dict[str, Any]

COMPARED = 8
"""How many of the worst topics every group has a figure for."""
_MOST_TESTED = 100  # topics. Each one more makes every test stricter.
_MOST_TERMS = 30
_REASON_KINDS = {REST: "rest", NO_REASON: "verdict"}  # Any other is a cause.


class Placed(NamedTuple):
    """A review with its date, its stars and its group in each column."""

    review: Counted
    day: date | None
    stars: float | None
    groups: list[str]


class Figures:
    """The tables, and beside them each review's date, groups and stars as they were read."""

    def __init__(
        self, reviews: Sequence[Counted], topics: Sequence[Topic], labels: Sequence[str], is_polar: bool, quotes: bool
    ) -> None:
        self.reviews = reviews
        self.days: list[date | None] = [None] * len(reviews)
        self.stars: list[float | None] = [None] * len(reviews)
        self.groups: dict[str, list[str]] = {}
        self.unread: list[Placed] = []
        counted = _count_topics(reviews, topics, labels)
        for each in () if quotes else counted:
            each |= {"terms": [], "reasons": []}
        shown = [n for n in range(OTHER + 1, len(topics)) if counted[n]["reviews"] or topics[n].is_given]
        order = sorted(shown, key=lambda n: (topics[n].is_request, _rank(counted[n], is_polar)))
        self.topics = [counted[number] for number in order if not topics[number].is_request]
        self.requests = [counted[number] for number in order if topics[number].is_request]
        self.unranked = {"overall": counted[OVERALL], "other": counted[OTHER]}
        self.listed = [*self.topics, *self.requests, *self.unranked.values()]
        self.place = {number: place for place, number in enumerate([*order, OVERALL, OTHER])}
        """From a mention's `topic` to that topic's place in `listed`."""
        self._tested = [each for each in self.topics[:_MOST_TESTED] if is_polar and each[NEGATIVE]]
        # [reviews, tested topics + 1]. The last is for any complaint at all.
        self._complaints = np.zeros((len(reviews), len(self._tested) + 1), bool)
        for row, review in enumerate(reviews):
            for place in (self.place[each.topic] for each in review.mentions if each.label == NEGATIVE):
                self._complaints[row, [min(place, len(self._tested)), -1]] = True
        self.complaining = int(self._complaints[:, -1].sum())

    def placed(self) -> list[Placed]:
        return [
            Placed(review, self.days[at], self.stars[at], [names[at] for names in self.groups.values()])
            for at, review in enumerate(self.reviews)
        ]

    def over_time(self, column: str, days: Sequence[date | None], approximate: int = 0) -> Json:
        """`approximate` of the days were counted back, as from "a month ago"."""
        self.days = without_strays(days)
        if not (known := list(filter(None, self.days))):
            return {}
        drawn = choose_calendar(known)
        starts, counts, sizes = self._by_period(drawn)
        trend: Json = {
            "column": column,
            "period": drawn.unit,
            "first": min(known).isoformat(),
            "last": max(known).isoformat(),
        }
        trend |= {"undated": self.days.count(None), "approximate": approximate}
        trend |= {"starts": starts, "reviews": sizes.tolist()}
        for topic, its in zip([*self._tested, trend], counts.T.tolist(), strict=True):
            topic["complaints_by_period"] = its

        # Quarters would blur when a change began.
        searched = Calendar("month") if drawn.unit == "quarter" and any(d.month % 3 != 1 for d in known) else drawn
        starts, counts, sizes = self._by_period(searched)
        found = sorted(statistics.changes(counts[:, :-1], sizes), key=lambda each: -abs(each.after - each.before))
        changes = [
            {
                "topic": self._tested[each.topic]["topic"],
                "direction": "worse" if each.after > each.before else "better",
                "since": starts[each.cut],
                "before": each.before,
                "after": each.after,
                "before_since": starts[each.start],
                "when": searched.name(date.fromisoformat(starts[each.cut])),
                "complaints_since": int(counts[each.cut :, each.topic].sum()),
                "reviews_since": int(sizes[each.cut :].sum()),
            }
            for each in found
        ]
        return {"changes": changes, "trend": trend}

    def by_group(self, groups: dict[str, list[str]]) -> Json:
        self.groups = groups
        return {column: self._compare(names, len(groups)) for column, names in groups.items()}

    def by_stars(self, column: str, ratings: list[float | None], top: int) -> Json | None:
        self.stars = ratings
        if not (rated := [row for row, each in enumerate(ratings) if each is not None]):
            return None
        stars, complaints = np.array([self.stars[row] for row in rated], float), self._complaints[rated]
        (tried,) = np.nonzero(complaints.sum(0)[:-1] >= FEW_COMPLAINTS)
        counts, costs = complaints.sum(0)[tried].tolist(), []
        found = statistics.star_costs(complaints[:, tried], stars)
        for topic, count, cost, margin in zip(tried.tolist(), counts, *(each.tolist() for each in found), strict=True):
            if cost - margin > 1e-6:
                figures = {
                    "cost": cost,
                    "low": cost - margin,
                    "high": cost + margin,
                    "total": cost * count / len(rated),
                }
                costs.append({"topic": self._tested[topic]["topic"], "reviews": count} | figures)
        disagreements = [
            {"row": review.row, "stars": given, "text_is": said}
            for review, given in zip(self.reviews, self.stars, strict=True)
            for said, unsaid in ((NEGATIVE, POSITIVE), (POSITIVE, NEGATIVE))
            if given is not None and (given >= 0.8 * top if said == NEGATIVE else given <= 0.4 * top)
            if review.says(said) and not review.says(unsaid)
        ]
        scale = {"column": column, "out_of": top, "rated": len(rated), "mean": float(stars.mean())}
        return scale | {"costs": sorted(costs, key=lambda each: -each["total"]), "disagreements": disagreements}

    def _by_period(self, calendar: Calendar) -> tuple[list[str], np.ndarray, np.ndarray]:
        numbers = np.array([calendar.number(day) if day else -1 for day in self.days])
        periods = range(numbers[numbers >= 0].min(), numbers.max() + 1)
        starts = [calendar.start(number).isoformat() for number in periods]
        return starts, *statistics.tally(self._complaints, numbers - periods.start, len(periods))

    def _compare(self, names: Sequence[str], columns: int) -> list[Json]:
        index = {name: number for number, name in enumerate(sorted(set(names)))}
        counts, sizes = statistics.tally(self._complaints, np.array([index[name] for name in names]), len(index))
        signs, totals, groups = statistics.differences(counts, sizes, columns), counts.sum(0).tolist(), []
        for name, its, its_signs, size in zip(index, counts.tolist(), signs.tolist(), sizes.tolist(), strict=True):
            shares = {
                column: _share(its[column], size, totals[column], len(names), sign)
                for column, sign in enumerate(its_signs)
                if sign or column < COMPARED or column == len(self._tested)
            }
            whole = shares.pop(len(self._tested))
            topics = [{"topic": self._tested[column]["topic"]} | share for column, share in shares.items()]
            groups.append({"group": name, "reviews": size} | whole | {"topics": topics})
        # The interval's low end ranks, since a small group's share is mostly luck. Even that misleads for a handful.
        return sorted(groups, key=lambda each: (each["reviews"] < FEW_REVIEWS, each["reviews"] < 5, -each["low"]))


def _share(count: int, size: int, total: int, reviews: int, sign: int) -> Json:
    low, high = statistics.wilson(count, size)
    rest = (total - count) / (reviews - size) if reviews > size else None
    differs = {1: "worse", -1: "better"}.get(sign)
    return {
        "complaints": count,
        "complaint_share": count / size,
        "low": low,
        "high": high,
        "rest": rest,
        "differs": differs,
    }


def _count_topics(reviews: Sequence[Counted], topics: Sequence[Topic], labels: Sequence[str]) -> list[Json]:
    brought_up, said = Counter[int](), Counter[tuple[int, str]]()
    reasons: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for review in reviews:
        brought_up.update({each.topic for each in review.mentions})
        said.update({(each.topic, each.label) for each in review.mentions})
        for topic, label, reason in {(each.topic, each.label, each.reason) for each in review.mentions if each.reason}:
            reasons[topic, label][reason] += 1

    def commonest(topic: int, label: str) -> list[Json]:
        found = [
            {"reason": reason, "label": label, "count": count, "kind": _REASON_KINDS.get(reason, "cause")}
            for reason, count in reasons[topic, label].items()
        ]
        return sorted(found, key=lambda each: (each["kind"], -each["count"], each["reason"]))

    return [
        {
            "topic": topic.name,
            "terms": [term for term, _ in topic.terms.most_common(_MOST_TERMS)],
            "reviews": brought_up[number],
        }
        | {label: said[number, label] for label in (POSITIVE, NEGATIVE, "neutral")}
        | {"labels": {label: said[number, label] for label in labels}}
        | {"reasons": [reason for label in labels for reason in commonest(number, label)]}
        | {"given": topic.is_given, "new": False, "baseline": None}
        for number, topic in enumerate(topics)
    ]


def _rank(topic: Json, is_polar: bool) -> tuple[int, int, str]:
    """Of two topics with as many complaints, the one with less praise is worse."""
    if is_polar and topic[NEGATIVE]:
        return -topic[NEGATIVE], topic["reviews"], topic["topic"]
    return 0, -topic["reviews"], topic["topic"]
