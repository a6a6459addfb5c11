"""What is legal in a table, but likely to be a mistake."""

from collections.abc import Iterator

from bertcl.data.spans import hits
from bertcl.data.table import Table, some_lines
from bertcl.errors import DataError

FEW_ROWS = 50
FEW_OF_A_LABEL = 5


def audit(table: Table) -> list[str]:
    return [*_unlearnable(table), *_disagreements(table), *doubts(table)]


def doubts(table: Table) -> list[str]:
    """The part of the audit that is worth repeating when the table is learned."""
    return [*_too_few(table), *_missed_offsets(table)]


def _unlearnable(table: Table) -> Iterator[str]:
    try:
        table.labelled()
    except DataError as error:
        yield f"learn and eval would stop. {str(error).splitlines()[0]}"


def _too_few(table: Table) -> Iterator[str]:
    counts = table.label_counts()
    if 0 < counts.total() < FEW_ROWS:
        yield f"Too few rows to learn well from: {counts.total()}. Aim for {FEW_ROWS} at the least, and a few hundred."
    elif rare := [repr(label) for label, count in counts.items() if count < FEW_OF_A_LABEL]:
        yield f"Too few rows, under {FEW_OF_A_LABEL} each, to learn these labels: {', '.join(rare[:10])}."
    if len(counts) == 1:
        yield "Every row has the same label. Learning needs two or more."


def _disagreements(table: Table) -> Iterator[str]:
    first: dict[tuple[object, ...], tuple[str | None, int]] = {}
    lines: list[int] = []
    for example, line in zip(table, table.lines, strict=True):
        key = (example.text, example.aspect.casefold(), example.start, example.category)
        label, earlier = first.setdefault(key, (example.label, line))
        if label != example.label:
            lines += (earlier, line)
    if lines:
        yield f"Repeated rows with conflicting labels: {len(lines) // 2:,} ({some_lines(lines)}). All are kept."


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
