"""Tell the aspects and categories that a table labels from its counts of votes and its kinds of product."""

import re
from collections.abc import Sequence

from bertcl.data.cells import Cells, cell_text
from bertcl.data.columns import role_of
from bertcl.data.headings import names_count
from bertcl.data.labels import SIGNED, Labels, is_polarity
from bertcl.data.record import Annotation, is_null
from bertcl.data.spans import squeeze

_NOT_MENTIONED = frozenset({"", "not mentioned", "none", "n/a", "na", "未提及"})
_USUAL_ASPECT = re.compile(
    r"#|\b(ambi[ae]nce|battery|cleanliness|delivery|general|location|misc\w*|performance|prices?|pricing|quality|"
    r"rooms?|service|shipping|staff|support|taste|usability|value)\b|服务|价格|质量|物流",
    re.IGNORECASE,
)


class CategorySheet:
    """The columns of a table that has one for each category."""

    def __init__(self, columns: Sequence[str], sample: Sequence[Cells], labels: Labels) -> None:
        self.columns, self._labels = columns, labels
        values = {labels(cell_text(cells.get(name))) for cells in sample for name in columns}
        self._is_signed = "2" not in values  # On a scale from -2 to 2, -2 is a label.
        self._has_minus_two = self._is_signed and "-2" in values

    def opinions(self, cells: Cells) -> list[Annotation]:
        opinions = []
        for name in self.columns:
            if _is_mentioned(cell := cell_text(cells.get(name))):
                label = self._labels(cell) or ""
                if not (self._is_signed and label == "-2"):
                    opinions.append(Annotation.implicit(name, SIGNED.get(label, cell) if self._has_minus_two else cell))
        return opinions


def polar_columns(names: Sequence[str], sample: Sequence[Cells], labels: Labels) -> list[str]:
    """The columns of polarities, if there are several. A single one may just as well be an oddly named label."""
    values = {
        name: [labels(cell) for cells in sample if _is_mentioned(cell := cell_text(cells.get(name)))] for name in names
    }
    signed = [name for name in names if _mostly_signed(values[name]) and not names_count(name)]
    # A balance of votes is negative in one column alone, and is never left out.
    negative = sum("-1" in values[name] or "-2" in values[name] for name in signed)
    has_gaps = any(0 < len(values[name]) < len(sample) for name in signed)
    polar = [
        name
        for name, found in values.items()
        if sum(map(is_polarity, found)) >= 0.8 * len(found) or (name in signed and negative + has_gaps > 1)
    ]
    return polar if sum(bool(values[name]) for name in polar) > 1 else []


def holds_aspects(column: str, text: str, sample: Sequence[Cells]) -> bool:
    """Whether a column is surely what each row asks about. A "term" may be a semester, and a "topic" a queue."""
    if re.search("aspect|方面", column, re.IGNORECASE):
        return True
    if role_of(column) == "aspect" and quoted_share(column, text, sample) >= 0.25:
        return True
    pairs = {(cell_text(cells.get(text)), cell_text(cells.get(column))) for cells in sample}
    sentences = [words for words, _ in pairs if len(words) > 20 or len(pairs) < 20]
    asked_twice = len(sentences) - len(set(sentences))
    return 20 * asked_twice >= len(pairs)


def has_usual_aspects(column: str, sample: Sequence[Cells]) -> bool:
    return 5 * sum(bool(_USUAL_ASPECT.search(cell_text(cells.get(column)))) for cells in sample) >= len(sample)


def quoted_share(column: str, text: str, sample: Sequence[Cells]) -> float:
    """Of a column's plain cells, the share that are words of their row's text."""
    pairs = [(cell_text(cells.get(column)), cell_text(cells.get(text))) for cells in sample]
    found = [squeeze(words) in squeeze(whole) for words, whole in pairs if not is_null(words) and words[0] != "["]
    return sum(found) / len(found) if found else 1.0


def _mostly_signed(labels: Sequence[str | None]) -> bool:
    others = [label or "" for label in labels if label not in (*SIGNED, "-2") and not is_polarity(label)]
    numbers = sum(label.lstrip("-").isdecimal() for label in others)
    return len(others) <= 0.2 * len(labels) and numbers <= len(labels) / 100


def _is_mentioned(cell: str) -> bool:
    return cell.strip().casefold() not in _NOT_MENTIONED
