"""Turn the rows of any table, given as dicts, into records."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from bertcl.core.errors import DataError
from bertcl.data import parts
from bertcl.data.annotations import cell_opinion
from bertcl.data.categories import CategorySheet, has_usual_aspects, holds_aspects, polar_columns, quoted_share
from bertcl.data.cells import Cells, cell_text
from bertcl.data.columns import FOR_REVIEWS, find_roles, listed, named_column, role_of, text_options
from bertcl.data.customers import RowFilter, split_reply
from bertcl.data.headings import implied_polarity, names_complaint
from bertcl.data.labels import Labels
from bertcl.data.lists import Lists, find_lists
from bertcl.data.record import SKIPPED, Reading, Record
from bertcl.data.reviews import prose_columns, review_columns
from bertcl.data.spans import squeeze

TableRow = tuple[int, Cells, str | None]  # line, cells, and what is wrong with the row as a whole

GAP = "an empty row, or the header again"

_SAMPLE = 500
_NO_TEXT = "no column is known to hold the text: found {}. Name it with --text-column."
_LIST = re.compile(r"""\s*\[\s*["'{]""")
_PREDICTED = {"label", "domain", "revision", "flags"}
_REFUSED = ("reject", "ignore")  # Prodigy's answers


def table_records(rows: Iterable[TableRow], reading: Reading, names: Sequence[str] = ()) -> Iterator[Record]:
    rows = iter(rows)
    head = list(islice(rows, _SAMPLE))
    reading.sample = [cells for _, cells, problem in head if problem != GAP]
    reading.names = list(names or dict.fromkeys(name for cells in reading.sample for name in cells))
    layout = layout_of(reading.names, reading.sample, reading) if reading.names else None
    gap = 0
    for line, cells, problem in chain(head, rows):
        if problem == GAP:
            gap += 1
        else:
            record = layout.record(line, cells, problem) if layout else Record(line, "", problem=problem)
            record.gap, gap = gap, 0
            yield record


def layout_of(names: Sequence[str], sample: Sequence[Cells], reading: Reading) -> "ReviewLayout | AspectLayout":
    return (ReviewLayout if reading.texts_only else AspectLayout)(names, sample, reading)


class ReviewLayout:
    """Which of a table's columns make up each review."""

    def __init__(self, names: Sequence[str], sample: Sequence[Cells], reading: Reading) -> None:
        given = [named_column(names, name, "--text-column") for name in text_options(reading.options)]
        if reading.is_strict:
            given = given or [find_roles(names, {}, ["text"]).get("text", "text")]
        bodies = given or [name for name in names if role_of(name) == "text"]
        if bodies and all(_lists(name, sample) for name in bodies):
            raise DataError(f"the cells under {bodies[0]!r} are lists. Export the file with a row for each review.")
        self.columns = given or review_columns(names, sample, reading.questions)
        if not self.columns:
            raise DataError(_NO_TEXT.format(listed(names)))
        self.polarities = {name: implied_polarity(reading.questions.get(name, name)) for name in self.columns}
        self.is_file = reading.format != "rows"
        self.filter = None if reading.options.get("every_row") else RowFilter(names, sample)
        reading.text_columns = self.columns
        reading.unread = [name for name in prose_columns(names, sample) if name not in self.columns]
        reading.notes.append(f"The reviews are read from {listed(self.columns)}.")
        if reading.unread:
            reading.notes.append(
                f"The prose under {listed(reading.unread)} is not read. To read it, give --text-column for each column."
            )

    def record(self, line: int, cells: Cells, problem: str | None = None) -> Record:
        own = dict(cells)
        for name in self.columns:
            if isinstance(cell := cells.get(name), str) and (pieces := split_reply(cell))[1]:
                own[name], own[f"{name}_reply"] = pieces
        record = _text_record(line, own, self.polarities, None if problem == SKIPPED else problem)
        if self.filter and record.text:
            record.problem = record.problem or self.filter.reason(cells, record.text)
        if len(self.columns) == 1:
            if self.is_file and parts.is_placeholder(record.text):
                record.problem = record.problem or parts.PLACEHOLDER
            if self.polarities[name := self.columns[0]] and not names_complaint(name):
                text, record.parts = parts.join({name: record.text}, self.polarities)
                record.text, record.columns = text or record.text, own  # "Nothing" is an answer, and no complaint.
        return record


class AspectLayout:
    """Which of a table's columns hold the text, the aspects and their labels."""

    def __init__(self, names: Sequence[str], sample: Sequence[Cells], reading: Reading) -> None:
        options, labels = reading.options, Labels(reading.options)
        self.names, self.roles = set(names), find_roles(names, options)
        self.lists = find_lists(names, sample, self.roles)
        given = [named_column(names, name, "--text-column") for name in text_options(options)]
        if reading.is_strict:
            self.roles = {"text": "text"} | self.roles
        elif "text" not in self.roles:
            self.roles = {"text": _only_prose(names, sample, self.roles, self.lists)} | self.roles
        self.texts = {name: implied_polarity(name) for name in given or [self.roles["text"]]}

        if "opinion" in self.roles and quoted_share(self.roles["opinion"], self.roles["text"], sample) < 0.5:
            del self.roles["opinion"]  # It is a label, or someone's remark.

        categories = [named_column(names, name, "--category-columns") for name in options.get("categories") or ()]
        others = [name for name in names if name not in (*self.roles.values(), *self.texts)]
        if not (reading.is_strict or categories or self.lists):
            categories = self._find_aspects(names, others, sample, reading)
        self.sheet = CategorySheet(categories, sample, labels) if categories else None
        self.has_verdicts = "answer" in others

        reading.is_annotated = bool(self.lists) and not self.sheet
        reading.has_answers = options.get("label") is None and self.names >= _PREDICTED
        rival = next((name for name in others if role_of(name) == "label"), None)
        if rival and options.get("label") is None and not self.lists:
            reading.notes.append(
                f"The labels are read from {self.roles['label']!r}, not {rival!r}. See --label-column."
            )
        reading.text_columns, texts = list(self.texts), {"text": ", ".join(self.texts)}
        if categories:
            reading.columns = texts | {"categories": ", ".join(categories)}
        else:
            reading.columns = self.roles | texts | ({"aspect": self.lists.column} if self.lists else {})

    def record(self, line: int, cells: Cells, problem: str | None = None) -> Record:
        if not self.names.issuperset(cells):  # a JSON row may bring a key of its own
            self.roles = find_roles([name for name in cells if name not in self.names], {}) | self.roles
        record = _text_record(line, cells, self.texts, None if problem == SKIPPED else problem)
        record.is_skipped = problem == SKIPPED or (
            self.has_verdicts and squeeze(cell_text(cells.get("answer"))) in _REFUSED
        )
        aspect = record.columns.pop(self.roles.get("aspect", ""), None)
        if self.sheet:
            record.opinions = self.sheet.opinions(cells)
        elif lists := self.lists or (
            isinstance(aspect, list | dict) and Lists(self.roles["aspect"], self.roles, [cells])
        ):
            record.opinions = [] if record.is_skipped else lists.opinions(record.text, cells)
            record.columns = {name: cell for name, cell in record.columns.items() if name not in lists.columns}
        elif opinion := cell_opinion(record.text, cells, self.roles):
            record.opinions = [opinion]
        return record

    def _find_aspects(
        self, names: Sequence[str], others: Sequence[str], sample: Sequence[Cells], reading: Reading
    ) -> list[str]:
        """The columns of a sheet of categories, or none if one column names each row's aspect."""
        doubtful = {}
        for role in "aspect", "category":
            if column := self.roles.get(role):
                if reading.options.get(role) or holds_aspects(column, self.roles["text"], sample):
                    return []
                doubtful[role] = self.roles.pop(role)
        if categories := polar_columns(others, sample, Labels(reading.options)):
            return categories
        advice = "Name it with --aspect-column, or a column per category with --category-columns."
        for role, column in doubtful.items():
            if has_usual_aspects(column, sample) or (role == "category" and "label" in self.roles):
                self.roles[role], reading.may_be_reviews = column, True
                return []
            advice = f'If {column!r} is what each row asks about, give --{role}-column "{column}".'
        raise DataError(f"no column is known to hold the aspect: found {listed(names)}. {advice} {FOR_REVIEWS}")


def _only_prose(names: Sequence[str], sample: Sequence[Cells], roles: dict[str, str], lists: Lists | None) -> str:
    prose = [name for name in prose_columns(names, sample) if name not in roles.values()]
    if len(prose) == 1 and (lists or "aspect" in roles):
        return prose[0]
    raise DataError(f"{_NO_TEXT.format(listed(names))} {FOR_REVIEWS}")


def _lists(column: str, sample: Sequence[Cells]) -> bool:
    cells = [cell for row in sample if (cell := cell_text(row.get(column))) not in ("", "[]")]
    return 2 * sum(bool(_LIST.match(cell)) and cell.rstrip().endswith("]") for cell in cells) > len(cells)


def _text_record(line: int, cells: Cells, texts: dict[str, str | None], problem: str | None) -> Record:
    """A row's text. One column is taken as it is. Several are joined, and pass through as well."""
    others = dict(cells)
    if len(texts) > 1:
        text, places = parts.join({name: cell_text(cells.get(name)) for name in texts}, texts)
        return Record(line, text, columns=others, problem=problem, parts=places)
    cell = others.pop(next(iter(texts)), None)
    if isinstance(cell, list | dict):
        cell, problem = "", problem or "text is a list or an object"
    return Record(line, cell_text(cell), columns=others, problem=problem)
