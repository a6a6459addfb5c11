"""`Findings`: analysed reviews in, and what they say out. scikit-learn and scipy are imported at the first result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bertcl.data import InputRow
from bertcl.data.columns import listed
from bertcl.errors import BertclError
from bertcl.output.results import UNFAMILIAR, Analysis
from bertcl.output.schema import Analysed
from bertcl.pipelines.findings.columns import Columns, group_name, is_daily, read_stars
from bertcl.pipelines.findings.counts import AspectCounts
from bertcl.pipelines.findings.dates import DateOrder, read_dates
from bertcl.pipelines.findings.headlines import headlines
from bertcl.pipelines.findings.reviews import POSITIVE, Review, judged, mentions

if TYPE_CHECKING:
    from bertcl.pipelines.findings.summary import Figures
    from bertcl.pipelines.findings.topics import Topic
    from bertcl.pipelines.findings.vectors import Embed


class Findings(AspectCounts):
    """Add each review's analysis, then ask for the `summary`.

    `by`, `date` and `stars` name columns of the rows. `embed`, such as `Model.embed`, gives phrases their unit vectors.
    Without it, only spellings merge.
    """

    def __init__(
        self,
        source: str = "",
        by: str | Sequence[str] | None = None,
        *,
        date: str | None = None,
        date_order: DateOrder | None = None,
        stars: str | None = None,
        embed: "Embed | None" = None,
    ) -> None:
        self.group_columns = [by] if isinstance(by, str) else list(by or ())
        super().__init__(next(iter(self.group_columns), None))
        self.source, self.date, self.date_order, self.stars, self.embed = source, date, date_order, stars, embed
        self.reviews = self.silent = self.unfamiliar = self.unread = 0
        self.domains: Counter[str] = Counter()
        self._revisions: set[int] = set()
        self._columns = Columns()
        self._topics: list[Topic] | None = None
        self._worked_out: tuple[dict[str, Any], Figures] | None = None

    def check(self, rows: Iterable[InputRow]) -> None:
        """Find the named columns in any case, and refuse what cannot be read as dates or stars, before any work."""
        asked = [*self.group_columns, self.date, self.stars]
        if asked == [None, None]:
            return
        wanted = {name.strip().casefold() for name in asked if name is not None}
        cells: dict[str, list[Any]] = {}
        for row in rows:
            for name, cell in row.columns.items():
                cells.setdefault(name, []).extend([cell] if row.example and name.strip().casefold() in wanted else ())
        self.group_columns = list(dict.fromkeys(_column(name, cells, "--by") for name in self.group_columns))
        self.by = next(iter(self.group_columns), None)
        for name in self.group_columns:
            if is_daily(distinct := list(dict.fromkeys(map(group_name, cells[name])))):
                read_dates(distinct, name, self.date_order)
        if self.date is not None:
            self.date = _column(self.date, cells, "--date")
            read_dates(cells[self.date], self.date, self.date_order)
        if self.stars is not None:
            self.stars = _column(self.stars, cells, "--stars")
            read_stars(cells[self.stars], self.stars)

    def add(self, analysis: Analysis | None, group: object = None) -> None:
        """Count one review, with its value of the first `by`. None stands for one that could not be read."""
        self._add(analysis, {self.by: group})

    def add_row(self, row: InputRow, analysis: Analysis | None) -> None:
        self._columns.add(row.columns)
        self._add(analysis, row.columns)

    def summary(self) -> dict[str, Any]:
        """All the figures, ready for JSON: `topics`, `groups`, `changes`, `stars`, `headlines` and more."""
        return self.worked_out()[0]

    def with_topics(self, answers: Iterable[Analysed]) -> Iterable[Analysed]:
        """The answers that were added, in the same order, with each opinion's merged topic in place of its own."""
        from bertcl.pipelines.findings.topics import OTHER

        topics, reviews = self._merged(), iter(self._reviews)
        for row, analysis in answers:
            if analysis:
                names = (topics[each.topic].name if each.topic > OTHER else None for each in next(reviews).mentions)
                opinions = (replace(each, topic=name) for each, name in zip(analysis.opinions, names, strict=False))
                analysis = replace(analysis, opinions=tuple(opinions))
            yield row, analysis

    def close(self) -> None:
        """Nothing needs closing. This is for programs that use `contextlib.closing`."""

    def worked_out(self) -> "tuple[dict[str, Any], Figures]":
        """The summary, and with it what the page needs of each review."""
        from bertcl.pipelines.findings.summary import Figures

        if self._worked_out is None:
            figures = Figures(self._reviews, self._merged(), self.labels, self.is_polar)
            summary = self._about() | {"complaining": figures.complaining, "topics": figures.topics} | figures.unranked
            summary |= {
                "groups": {name: [] for name in self.group_columns},
                "changes": [],
                "trend": None,
                "stars": None,
            }
            if self.reviews:
                summary["groups"] = figures.by_group(self.group_columns, self.date_order)
                summary |= figures.over_time(self.date, self.date_order) if self.date is not None else {}
                summary["stars"] = figures.by_stars(self.stars) if self.stars is not None else None
            summary["headlines"] = ["".join(text for text, _ in sentence) for sentence in headlines(summary)]
            self._worked_out = summary, figures
        return self._worked_out

    def _add(self, analysis: Analysis | None, cells: dict[Any, Any]) -> None:
        self._topics = self._worked_out = None
        if analysis is None:
            self.unread += 1
            return
        self.reviews += 1
        groups = tuple(group_name(cells.get(name)) for name in self.group_columns) or (group_name(cells.get(None)),)
        row, said = self.reviews + self.unread, list(mentions(analysis))
        review = Review(row, analysis.text, judged(analysis), said, groups, cells.get(self.date), cells.get(self.stars))
        self._reviews.append(review)
        self._labels.update([each.label for each in review.aspects], [each.label for each in said])
        self._revisions.add(analysis.revision)
        self.silent += not said
        self.unfamiliar += UNFAMILIAR in analysis.flags
        self.domains[analysis.domain] += 1

    def _merged(self) -> "list[Topic]":
        from bertcl.pipelines.findings.topics import merge

        if self._topics is None:
            self._topics = merge(self._reviews, self.embed, self._columns.product_names())
        return self._topics

    def _about(self) -> dict[str, Any]:
        unused = [
            flag for flag, named in (("--date", self.date), ("--stars", self.stars), ("--by", self.by)) if not named
        ]
        return {
            "source": self.source,
            "reviews": self.reviews,
            "skipped": self.unread,
            "duplicates": self.reviews - len({" ".join(each.text.casefold().split()) for each in self._reviews}),
            "silent": self.silent,
            "praising": sum(each.says(POSITIVE) for each in self._reviews),
            "unfamiliar": self.unfamiliar,
            "domains": dict(self.domains.most_common()),
            "revision": max(self._revisions, default=None),
            "labels": self.labels,
            "is_polar": self.is_polar,
            "hints": list(self._columns.hints(unused, [*self.group_columns, self.date, self.stars])),
        }


def find(answers: Iterable[Analysed], *, source: str = "", **options: Any) -> Findings:
    """The findings of rows that have been analysed already. The options are those of `Findings`."""
    findings, answers = Findings(source, **options), list(answers)
    if answers:
        findings.check(row for row, _ in answers)
    for row, analysis in answers:
        findings.add_row(row, analysis)
    return findings


def _column(asked: str, names: Iterable[str], flag: str) -> str:
    """The file's own spelling of a column's name."""
    if matches := [name for name in names if name.strip().casefold() == asked.strip().casefold()]:
        return asked if asked in matches else matches[0]
    others = f"Choose one of {listed(list(names))}." if names else f"There is only the text, so leave out {flag}."
    raise BertclError(f"There is no column {asked!r} for {flag}. {others}")
