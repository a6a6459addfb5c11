"""Turn the rows of any table, given as dicts, into records."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from bertcl.data import parts
from bertcl.data.annotations import cell_opinion
from bertcl.data.categories import CategorySheet, holds_aspects, polar_columns
from bertcl.data.cells import Cells, cell_text
from bertcl.data.columns import FOR_REVIEWS, find_roles, listed, named_column, role_of, text_options
from bertcl.data.headings import implied_polarity
from bertcl.data.labels import Labels
from bertcl.data.lists import Lists, find_lists
from bertcl.data.record import SKIPPED, Reading, Record
from bertcl.data.reviews import prose_columns, review_columns
from bertcl.data.spans import squeeze
from bertcl.errors import DataError

TableRow = tuple[int, Cells, str | None]  # line, cells, and what is wrong with the row as a whole

_SAMPLE = 500
_PREDICTED = {"label", "domain", "revision", "flags"}
_REFUSED = ("reject", "ignore")  # Prodigy's answers


def table_records(rows: Iterable[TableRow], reading: Reading, names: Sequence[str] = ()) -> Iterator[Record]:
    rows = iter(rows)
    head = list(islice(rows, _SAMPLE))
    reading.sample = [cells for _, cells, _ in head]
    reading.names = list(names or dict.fromkeys(name for cells in reading.sample for name in cells))
    if reading.names:
        layout = layout_of(reading.names, reading.sample, reading)
        for line, cells, problem in chain(head, rows):
            yield layout.record(line, cells, problem)
    else:
        yield from (Record(line, "", problem=problem) for line, _, problem in chain(head, rows))


def layout_of(names: Sequence[str], sample: Sequence[Cells], reading: Reading) -> "ReviewLayout | AspectLayout":
    return (ReviewLayout if reading.texts_only else AspectLayout)(names, sample, reading)


class ReviewLayout:
    """Which of a table's columns make up each review."""

    def __init__(self, names: Sequence[str], sample: Sequence[Cells], reading: Reading) -> None:
        self.columns = [named_column(names, name, "--text-column") for name in text_options(reading.options)]
        if reading.is_strict:
            self.columns = self.columns or [find_roles(names, {}, ["text"]).get("text", "text")]
        self.columns = self.columns or review_columns(names, sample, reading.questions)
        if not self.columns:
            raise DataError(f"no column is known to hold the text: found {listed(names)}. Name it with --text-column.")
        self.polarities = {name: implied_polarity(reading.questions.get(name, name)) for name in self.columns}
        self.is_file = reading.format != "rows"
        reading.text_columns = self.columns
        reading.unread = [name for name in prose_columns(names, sample) if name not in self.columns]
        reading.notes.append(f"The reviews are read from {listed(self.columns)}.")
        if reading.unread:
            reading.notes.append(
                f"The prose under {listed(reading.unread)} is not read. To read it, give --text-column for each column."
            )

    def record(self, line: int, cells: Cells, problem: str | None = None) -> Record:
        record = _text_record(line, cells, self.polarities, None if problem == SKIPPED else problem)
        if len(self.columns) == 1:
            if self.is_file and parts.is_placeholder(record.text):
                record.problem = record.problem or parts.PLACEHOLDER
            elif polarity := self.polarities[self.columns[0]]:
                record.parts = (parts.Part(self.columns[0], 0, len(record.text), polarity),)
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

        if "opinion" in self.roles and not _quotes(self.roles["opinion"], self.roles["text"], sample):
            del self.roles["opinion"]

        categories = [named_column(names, name, "--category-columns") for name in options.get("categories") or ()]
        others = [name for name in names if name not in (*self.roles.values(), *self.texts)]
        if not (reading.is_strict or categories or self.lists or "aspect" in self.roles):
            categories = self._without_terms(names, others, sample, reading)
        self.sheet = CategorySheet(categories, sample, labels) if categories else None
        self.has_verdicts = "answer" in others

        reading.is_annotated = bool(self.lists) and not self.sheet
        if options.get("label") is None and self.names >= _PREDICTED:
            reading.has_answers = True
        rival = next((name for name in others if role_of(name) == "label"), None)
        if rival and options.get("label") is None and not self.lists:
            reading.notes.append(
                f"The labels are read from {self.roles['label']!r}, not {rival!r}. See --label-column."
            )
        texts = {"text": ", ".join(self.texts)}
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

    def _without_terms(
        self, names: Sequence[str], others: Sequence[str], sample: Sequence[Cells], reading: Reading
    ) -> list[str]:
        """The columns of a sheet of categories, or none if one column names each row's category."""
        column, advice = self.roles.get("category"), "--aspect-column"
        if column and (reading.options.get("category") or holds_aspects(column, self.roles["text"], sample)):
            return []
        if categories := polar_columns(others, sample, Labels(reading.options)):
            return categories
        if column and "label" in self.roles:
            reading.may_be_reviews = True
            reading.notes.append(
                f"Each row's aspect is its {column!r}. If that is the kind of product, these are whole reviews, for "
                "`bertcl analyze`. If not, --category-column says so."
            )
            return []
        if column:
            advice += f", or with --category-column if {column!r} is not the kind of product"
        raise DataError(
            f"no column is known to hold the aspect: found {listed(names)}. Name it with {advice}, "
            f"or a column per category with --category-columns. {FOR_REVIEWS}"
        )


def _only_prose(names: Sequence[str], sample: Sequence[Cells], roles: dict[str, str], lists: Lists | None) -> str:
    prose = [name for name in prose_columns(names, sample) if name not in roles.values()]
    if len(prose) == 1 and (lists or "aspect" in roles):
        return prose[0]
    raise DataError(
        f"no column is known to hold the text: found {listed(names)}. Name it with --text-column. {FOR_REVIEWS}"
    )


def _quotes(column: str, text: str, sample: Sequence[Cells]) -> bool:
    """Whether an "opinion" column has words from the text, and not a label or someone's remark."""
    pairs = [(squeeze(cell_text(cells.get(column))), cells.get(text)) for cells in sample]
    found = [
        words in squeeze(cell_text(whole)) for words, whole in pairs if words not in ("", "null") and words[0] != "["
    ]
    return 2 * sum(found) >= len(found)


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
