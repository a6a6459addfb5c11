"""What is legal in a table, but likely to be a mistake."""

from collections.abc import Collection, Iterator

from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.data.spans import hits, squeeze
from bertcl.data.table import Table, some_lines

FEW_ROWS = 50
FEW_OF_A_LABEL = 5


def audit(table: Table) -> list[str]:
    try:
        table.labelled()
    except DataError as error:
        return [f"learn and eval would stop. {str(error).splitlines()[0]}", *doubts(table)]
    return doubts(table)


def doubts(table: Table, known: Collection[str] = ()) -> list[str]:
    """The part of the audit that is worth repeating when the table is learned. The model starts with `known` labels."""
    return [*_too_few(table, known), *conflicts(table), *_missed_offsets(table)]


def _too_few(table: Table, known: Collection[str]) -> Iterator[str]:
    counts = table.label_counts()
    if set(counts) <= set(known):  # Any number of rows can add to what the model knows.
        return
    if 0 < counts.total() < FEW_ROWS:
        yield f"Too few rows to learn well from: {counts.total()}. Aim for {FEW_ROWS} at the least, and a few hundred."
    elif rare := [repr(label) for label, count in counts.items() if count < FEW_OF_A_LABEL]:
        yield f"Too few rows, under {FEW_OF_A_LABEL} each, to learn these labels: {', '.join(rare[:10])}."
    if len(counts) == 1:
        yield "Every row has the same label. Unless the model knows that label already, learning needs two or more."


def conflicts(table: Table) -> list[str]:
    """A warning if one text and aspect has two labels. Two mentions, categories or opinions may well differ."""
    asked: dict[tuple[object, ...], list[tuple[int, Example]]] = {}
    for line, row in zip(table.lines, table, strict=True):
        key = (squeeze(row.text), squeeze(row.aspect), row.start, row.category, row.opinion, row.opinion_start)
        asked.setdefault(key, []).append((line, row))
    clashes = [rows for rows in asked.values() if len({row.label for _, row in rows}) > 1]
    if not clashes:
        return []
    lines = some_lines(sorted(line for rows in clashes for line, _ in rows))
    shown = [
        f"{rows[0][1].aspect[:30]!r} in {rows[0][1].text[:50]!r}: "
        + ", ".join(f"{row.label!r} on line {line}" for line, row in rows[:4])
        for rows in clashes[:5]
    ]
    return ["\n  ".join([f"Repeated rows with conflicting labels: {len(clashes):,} ({lines}). All are kept.", *shown])]


def _missed_offsets(table: Table) -> Iterator[str]:
    lines = [
        line
        for example, line in zip(table, table.lines, strict=True)
        if example.start is not None and not hits(example.text, example.aspect, example.start, example.end)
    ]
    if lines:
        yield (
            f"Offsets that miss their aspect: {len(lines):,} ({some_lines(lines)}). They count characters from 0, "
            "end exclusive. The aspect's nearest place in the text is used instead."
        )
