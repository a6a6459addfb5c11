"""`Findings`: analysed reviews in, and what they say out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date as Day
from typing import Any

from bertcl.core.example import POLARITIES
from bertcl.core.review import UNFAMILIAR, UNREAD, UNSURE, Opinion, Review
from bertcl.data.cells import cell_text
from bertcl.model import Model
from bertcl.output.files import FilePath
from bertcl.report.alerts import alerts, compare
from bertcl.report.baseline import keep, read_baseline
from bertcl.report.catalogue import Catalogue
from bertcl.report.columns import EXPORT_HEADING, Columns, find_column
from bertcl.report.dates import DateOrder, are_dates, parse_date, read_dates
from bertcl.report.groups import read_groups
from bertcl.report.headlines import headlines
from bertcl.report.quotes import Shown
from bertcl.report.reviews import COMPLAINT, NEGATIVE, NEUTRAL, POSITIVE, REQUEST, Counted, mentions, ungraded, whole
from bertcl.report.sheet import Given, read_sheet, sheet_rows
from bertcl.report.stars import read_stars
from bertcl.report.summary import Figures, Placed
from bertcl.report.terms import natural
from bertcl.report.topics import OTHER, Sorting
from bertcl.report.vectors import Embed
from bertcl.report.wording import Wording
from bertcl.runtime.categories import matching
from bertcl.runtime.topics import named_aspect

Rows = Sequence[Mapping[str, Any]]


class Findings:
    """Add each review's analysis, then ask for the `summary`.

    `by`, `date` and `stars` name columns of the rows. Dates such as "2 days ago" count back from `as_of`, a day or a
    column. `embed`, such as `Model.embed`, gives phrases their unit vectors. Without it, only spellings merge.
    `topics` is a sheet of your own topics: a file, its rows, or a mapping of each name to its examples. `baseline` is
    an earlier summary or its file, whose topics are kept and compared.
    E-mail addresses and phone, card and account numbers are masked, unless you `keep_personal`. Without `quotes`, the
    findings hold none of the reviews' words but the topics' names.
    """

    def __init__(
        self,
        source: str = "",
        by: str | Sequence[str] | None = None,
        *,
        date: str | None = None,
        date_order: DateOrder | None = None,
        as_of: str | Day | None = None,
        stars: str | None = None,
        embed: Embed | None = None,
        topics: Any = None,
        baseline: FilePath | Mapping[str, Any] | None = None,
        keep_personal: bool = False,
        quotes: bool = True,
    ) -> None:
        self.by = [by] if isinstance(by, str) else list(by or ())
        self.source, self.date, self.date_order, self.stars, self.embed = source, date, date_order, stars, embed
        self.as_of, self.keep_personal, self.quotes = str(as_of) if as_of else None, keep_personal, quotes
        self.skipped = self.unfamiliar = 0
        self.domains: Counter[str] = Counter()
        self._sheet = {} if topics is None else read_sheet(topics)
        self._baseline = None if baseline is None else read_baseline(baseline)
        self.is_closed = False
        """Whether the names that the model was asked for are the only topics."""
        self._reviews: list[Counted] = []
        self._unread: list[tuple[str | None, Counted]] = []
        self._possible_labels: set[str] = set()
        self._revisions: set[int] = set()
        self._columns = Columns()
        self._sorting: Sorting | None = None
        self._worked_out: tuple[dict[str, Any], Figures] | None = None

    @property
    def reviews(self) -> int:
        """How many the figures count."""
        return len(self._reviews)

    def use(self, model: Model, aspects: Sequence[str] | None = None) -> None:
        """Take the `embed` of the model that answers. The `aspects` that it is asked for become a sheet of names, and
        the only topics, unless it has learned any of them as a category.
        """
        self.embed = model.embed
        if aspects and not any(matching(it.categories, name) for it in model.domains.values() for name in aspects):
            self._sheet, self.is_closed = {name: Given() for name in aspects}, True

    def check(self, rows: Iterable[Review]) -> None:
        """Find the named columns in any case, and refuse what cannot be read as dates or stars, before any work."""
        if not (self.by or self.date or self.stars):
            return
        names: dict[str, None] = {}
        kept, row = [], None
        wanted = {name.strip().casefold() for name in self._named()}
        for row in rows:
            names |= dict.fromkeys(row.columns)
            cells = {
                n: cell for n, cell in row.columns.items() if n.strip().casefold() in wanted or EXPORT_HEADING.search(n)
            }
            kept += [] if row.error else [cells]
        if row is None:
            return
        self.by = list(dict.fromkeys(find_column(name, names, "--by") for name in self.by))
        self._groups(kept)
        if self.date is not None:
            self.date = find_column(self.date, names, "--date")
            if self.as_of is None:
                likely = (name for name in names if name != self.date and EXPORT_HEADING.search(name))
                self.as_of = next((name for name in likely if are_dates(filter(None, _texts(kept, name)))), None)
            elif not parse_date(self.as_of):
                self.as_of = find_column(self.as_of, names, "--as-of, nor is it a day such as 2025-09-01")
            self._days(kept, self.date)
        if self.stars is not None:
            self.stars = find_column(self.stars, names, "--stars")
            read_stars(_texts(kept, self.stars), self.stars)

    def add(self, review: Review, group: object = None) -> None:
        """Count one review. `group` stands in for its cell in the first `by`."""
        self._columns.add(review.columns)
        cells = {name: review.columns.get(name) for name in self._named()}
        self._add(review, cells if group is None else cells | dict.fromkeys(self.by[:1], group))

    def summary(self) -> dict[str, Any]:
        """All the figures, ready for JSON: `topics`, `groups`, `changes`, `stars`, `headlines` and more."""
        return self.worked_out()[0]

    def with_topics(self, reviews: Iterable[Review]) -> Iterable[Review]:
        """The reviews that were added, in the same order, with each opinion's topic as the summary has it.

        A review with no opinion that is about a topic of the sheet gets a neutral one, which spans it.
        """
        topics, by_row = self._sorted().topics, {review.row: review for review in self._reviews}
        for number, review in enumerate(reviews, 1):
            counted, opinions = by_row.get(review.row or number), review.opinions
            said = counted.mentions if counted else []
            if counted and counted.whole and said:
                opinions = (Opinion(review.text, 0, len(review.text), NEUTRAL, {NEUTRAL: 1.0}),)
            names = (topics[each.topic].name if each.topic > OTHER else None for each in said)
            review = replace(review, opinions=tuple(replace(it, topic=next(names, None)) for it in opinions))
            if self.is_closed and counted:
                review = replace(
                    review, aspects=tuple(named_aspect(it.aspect, review.opinions) for it in review.aspects)
                )
            yield review

    def sheet(self) -> list[dict[str, Any]]:
        """The rows of a topic sheet: the complaints and requests that were found, and any topics of your own."""
        topics, sheet = self._sorted().topics, dict[str, Given]()
        for topic in (topics[number] for number in self.worked_out()[1].place if number > OTHER):
            if topic.examples:
                given = sheet.setdefault(topic.name, Given())
                given.examples += filter(None, topic.examples * self.quotes)
                given.kinds.append(REQUEST if topic.is_request else COMPLAINT)
        return list(sheet_rows(sheet | self._sheet))

    def worked_out(self) -> tuple[dict[str, Any], Figures]:
        """The summary, and with it what the page needs of each review."""
        if self._worked_out is None:
            sorting, summary = self._sorted(), self._about()
            figures = Figures(self._reviews, sorting.topics, summary["labels"], summary["is_polar"], self.quotes)
            self._compare(figures)
            summary |= {"complaining": figures.complaining, "alerts": alerts(figures), "topics": figures.topics}
            summary |= {"requests": figures.requests} | figures.unranked
            summary |= {"groups": {name: [] for name in self.by}, "changes": [], "trend": None, "stars": None}
            summary |= self._by_columns(figures)
            summary["headlines"] = headlines(summary)
            summary["centres"] = keep(sorting, self._sheet, self.quotes)
            self._worked_out = summary, figures
        return self._worked_out

    def _by_columns(self, figures: Figures) -> dict[str, Any]:
        """An unread review is in no figure, but its cells help to settle how a column is read, and to find it."""
        count, unread = self.reviews, [review for _, review in self._unread]
        rows = [review.cells for review in (*self._reviews, *unread)]
        groups = self._groups(rows)
        days: list[Day | None] = [None] * len(rows)
        stars: list[float | None] = [None] * len(rows)
        found: dict[str, Any] = {}
        if count:
            found["groups"] = figures.by_group({name: its[:count] for name, its in groups.items()})
        if count and self.date is not None:
            days, texts = self._days(rows, self.date), _texts(rows[:count], self.date)
            dated = Counter(text for text, day in zip(texts, days, strict=False) if day)
            approximate = sum(times for text, times in dated.items() if not parse_date(text))
            found |= figures.over_time(self.date, days[:count], approximate)
        if count and self.stars is not None:
            stars, top = read_stars(_texts(rows, self.stars), self.stars)
            found["stars"] = figures.by_stars(self.stars, stars[:count], top)
        figures.unread = [
            Placed(review, days[at], stars[at], [its[at] for its in groups.values()])
            for at, review in enumerate(unread, count)
        ]
        return found

    def _add(self, analysis: Review, cells: dict[str, Any]) -> None:
        self._sorting = self._worked_out = None
        if analysis.error:
            self.skipped += 1
            return
        self._revisions.add(analysis.revision)
        self.domains[analysis.domain] += 1
        row = analysis.row or self.reviews + self.skipped + len(self._unread) + 1
        shown = Shown(analysis.text, self.keep_personal)
        if UNREAD in analysis.flags:
            self._unread.append((analysis.language, Counted(row, shown.text, [], cells)))
            return
        said = list(mentions(analysis, shown, self.is_closed))
        stand_in = whole(analysis, shown) if self._sheet and not (said or self.is_closed) else None
        self._reviews.append(Counted(row, shown.text, said, cells, analysis.language, stand_in))
        self._possible_labels.update(
            *(each.scores for each in analysis.aspects), *(it.scores for it in analysis.opinions)
        )
        self.unfamiliar += UNFAMILIAR in analysis.flags

    def _named(self) -> list[str]:
        return [name for name in (*self.by, self.date, self.as_of, self.stars) if name is not None]

    def _groups(self, rows: Rows) -> dict[str, list[str]]:
        return {name: read_groups(_texts(rows, name), name, self.date_order, self.keep_personal) for name in self.by}

    def _days(self, rows: Rows, column: str) -> list[Day | None]:
        bases: list[Day | None] = []
        if self.as_of:
            cells = [self.as_of] * len(rows) if parse_date(self.as_of) else _texts(rows, self.as_of)
            bases = read_dates(cells, self.as_of, self.date_order)
        return read_dates(_texts(rows, column), column, self.date_order, bases)

    def _sorted(self) -> Sorting:
        if self._sorting is None:
            wording, sheet, kept = Wording(self._reviews, self._columns.product_names(), self.quotes), self._sheet, None
            earlier = self._baseline and self._baseline.centres
            texts = [review.text for review in self._reviews]
            catalogue = Catalogue(self.embed, texts, earlier.subject if earlier else wording.subject)
            if self._baseline:
                kept = self._baseline.kept(catalogue, sheet)
                sheet = sheet or ({} if kept else self._baseline.as_sheet())
            self._sorting = Sorting(self._reviews, catalogue, wording, sheet, kept, self.is_closed)
            for name in self._baseline.as_sheet() if self._baseline and kept else ():
                self._sorting.include(name)
        return self._sorting

    def _compare(self, figures: Figures) -> None:
        """Mark what is new, and give each topic its change since the baseline."""
        sorting = self._sorted()
        for number, place in figures.place.items() if self._sheet or self._baseline else ():
            its = sorting.topics[number]
            figures.listed[place]["new"] = number > OTHER and not its.is_given and sorting.has_centre(its)
        if self._baseline:
            earlier = self._baseline.counts(sorting, self._sheet)
            for topic, change in zip(figures.topics, compare(figures, earlier, self._baseline.reviews), strict=True):
                topic["baseline"] = change

    def _about(self) -> dict[str, Any]:
        asked = {"--date": self.date, "--stars": self.stars, "--by": self.by}
        used = {mention.label for review in self._reviews for mention in review.mentions}
        # Whatever other labels a domain has, "negative" is a complaint. With no such label, nothing is.
        possible = used | set(map(ungraded, self._possible_labels))
        is_polar = NEGATIVE in possible or used <= {*POLARITIES, UNSURE, REQUEST}
        first = [NEGATIVE, POSITIVE] if is_polar else []
        return {
            "source": Shown(self.source, self.keep_personal).text,
            "reviews": self.reviews,
            "skipped": self.skipped,
            "unread": len(self._unread),
            "unread_languages": dict(Counter(language for language, _ in self._unread).most_common()),
            "duplicates": self.reviews - len({" ".join(each.text.casefold().split()) for each in self._reviews}),
            "silent": sum(not each.mentions for each in self._reviews),
            "praising": sum(each.says(POSITIVE) for each in self._reviews),
            "requesting": sum(each.says(REQUEST) for each in self._reviews),
            "baseline": self._baseline and self._baseline.model_dump(include={"source", "reviews", "complaining"}),
            "unfamiliar": self.unfamiliar,
            "domains": dict(self.domains.most_common()),
            "revision": max(self._revisions, default=None),
            "labels": first + sorted(used - {*first}, key=lambda label: (label == UNSURE, natural(label))),
            "is_polar": is_polar,
            "masked": not self.keep_personal,
            "quotes": self.quotes,
            "hints": list(self._columns.hints([flag for flag in asked if not asked[flag]], self._named())),
        }


def find(reviews: Iterable[Review], *, source: str = "", **options: Any) -> Findings:
    """The findings of reviews that have been analysed already. The options are those of `Findings`."""
    findings, reviews = Findings(source, **options), list(reviews)
    findings.check(reviews)
    for review in reviews:
        findings.add(review)
    return findings


def _texts(rows: Rows, column: str) -> list[str]:
    return [cell_text(cells.get(column)) for cells in rows]
