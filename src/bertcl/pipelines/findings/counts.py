"""What many reviews say, counted by aspect."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bertcl.data import POLARITIES
from bertcl.data.cells import cell_text
from bertcl.output.results import NOT_MENTIONED, UNFAMILIAR, UNSURE, Analysis
from bertcl.pipelines.findings.terms import Quote, quote, stem

_BLANK = "(blank)"
_MOST_VARIANTS = 6
_SCHEMA = """
    CREATE TABLE mentions (review, grp, stem, label, confidence, before, term, after);
    CREATE INDEX by_stem ON mentions (stem, label);
    CREATE INDEX by_group ON mentions (grp, stem);
    CREATE TABLE spellings (stem, spelling, count, PRIMARY KEY (stem, spelling));
    CREATE TABLE groups (grp PRIMARY KEY, count);
"""


@dataclass(frozen=True)
class Finding:
    """One aspect, named by its commonest spelling. `counts` has its mentions by label."""

    aspect: str
    variants: tuple[str, ...]
    reviews: int
    counts: dict[str, int]
    stem: str

    @property
    def mentions(self) -> int:
        return sum(self.counts.values())


class Findings:
    """Add each review's analysis, then ask for rankings and quotes. `by` names what the reviews are grouped by.

    The mentions go to a temporary SQLite database, so the counts are exact and memory does not grow with them.
    """

    def __init__(self, source: str = "", by: str | None = None) -> None:
        self.source, self.by = source, by
        self.reviews = self.silent = self.unfamiliar = self.unread = 0
        self.domains: Counter[str] = Counter()
        self._labels: set[str] = set()
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def add(self, analysis: Analysis | None, group: object = None) -> None:
        """Count one review. None stands for one that could not be read."""
        if analysis is None:
            self.unread += 1
            return
        # A category that is "unsure" may be so about whether it was brought up at all.
        mentioned = [each for each in analysis.aspects if each.scores.get(NOT_MENTIONED, 0.0) <= 0.5]
        name = " ".join(cell_text(group).encode(errors="replace").decode().split()) or _BLANK
        self.reviews += 1
        self.silent += not mentioned
        self.unfamiliar += UNFAMILIAR in analysis.flags
        self.domains[analysis.domain] += 1
        self._db.execute("INSERT INTO groups VALUES (?, 1) ON CONFLICT (grp) DO UPDATE SET count = count + 1", [name])
        for each in mentioned:
            key = each.aspect if each.start is None else stem(each.aspect)
            words = quote(analysis.text, each.start, each.end)
            self._labels.add(each.label)
            self._db.execute(
                "INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [self.reviews, name, key, each.label, each.confidence, *words],
            )
            self._db.execute(
                "INSERT INTO spellings VALUES (?, ?, 1) ON CONFLICT (stem, spelling) DO UPDATE SET count = count + 1",
                [key, " ".join(each.aspect.split())],
            )

    @property
    def is_polar(self) -> bool:
        """Whether the labels are polarities. Only then is it known what a complaint is."""
        return self._labels <= {*POLARITIES, UNSURE}

    @property
    def labels(self) -> list[str]:
        if self.is_polar:
            return ["negative", "positive", *(label for label in ("neutral", UNSURE) if label in self._labels)]
        return sorted(self._labels, key=lambda label: (label == UNSURE, _natural(label)))

    def count(self) -> tuple[int, int]:
        """The number of aspects, and of their mentions."""
        return self._db.execute("SELECT count(DISTINCT stem), count(*) FROM mentions").fetchone()

    def ranked(self, limit: int = -1, *, group: str | None = None, complaints: bool = False) -> Iterator[Finding]:
        """The aspects with the most mentions first, or with `complaints`, those with the most negative ones."""
        labels = self.labels
        rows = self._db.execute(
            f"""SELECT stem, count(DISTINCT review), sum(label = 'negative') AS bad {", sum(label = ?)" * len(labels)}
            FROM mentions {"" if group is None else "WHERE grp = ?"} GROUP BY stem
            {"HAVING bad > 0 ORDER BY bad DESC, count(*)" if complaints else "ORDER BY count(*) DESC, bad DESC"}, stem
            LIMIT ?""",
            [*labels, *([] if group is None else [group]), limit],
        )
        for key, reviews, _, *counts in rows:
            name, *variants = self._spellings(key)
            yield Finding(name, tuple(variants), reviews, dict(zip(labels, counts, strict=True)), key)

    def quotes(self, finding: Finding, label: str, limit: int) -> list[Quote]:
        """Different quotes with that label, the surest first."""
        rows = self._db.execute(
            """SELECT before, term, after FROM mentions WHERE stem = ? AND label = ?
            GROUP BY before, term, after ORDER BY max(confidence) DESC, min(review) LIMIT ?""",
            [finding.stem, label, limit],
        )
        return [Quote(*row) for row in rows]

    def groups(self, limit: int) -> tuple[dict[str, int], int]:
        """The largest groups with their numbers of reviews, in the order of their names, and how many are left out."""
        if self.by is None:
            return {}, 0
        largest = self._db.execute("SELECT grp, count FROM groups ORDER BY count DESC, grp LIMIT ?", [limit]).fetchall()
        (total,) = self._db.execute("SELECT count(*) FROM groups").fetchone()
        return dict(sorted(largest, key=lambda row: _natural(row[0]))), total - len(largest)

    @property
    def columns(self) -> list[str]:
        counts = self.labels if self.is_polar else [f"label_{label}" for label in self.labels]
        names = ["aspect", "mentions", "reviews", *counts, "variants"]
        return names if self.by is None else [f"input_{self.by}" if self.by in names else self.by, *names]

    def rows(self) -> Iterator[dict[str, Any]]:
        """The whole table: a row for each aspect, or for each aspect in each group."""
        columns = self.columns
        for group in [()] if self.by is None else self._db.execute("SELECT grp FROM groups ORDER BY grp"):
            for each in self.ranked(group=group[0] if group else None):
                cells = (each.aspect, each.mentions, each.reviews, *each.counts.values(), "; ".join(each.variants))
                yield dict(zip(columns, (*group, *cells), strict=True))

    def close(self) -> None:
        self._db.close()

    def _spellings(self, key: str) -> list[str]:
        """The commonest first. A capital may only have begun a sentence, so lower case stands for it if it occurs."""
        rows = self._db.execute(
            """SELECT max(spelling) FROM spellings WHERE stem = ?
            GROUP BY lower(spelling) ORDER BY sum(count) DESC, length(spelling), 1 LIMIT ?""",
            [key, _MOST_VARIANTS],
        )
        return [spelling for (spelling,) in rows]


def _natural(name: str) -> list[str]:
    """A sort key that puts "week 9" before "week 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
