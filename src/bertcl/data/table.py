"""The examples of one file, with an account of everything in it that did not become one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

from bertcl.core.errors import DataError
from bertcl.core.example import NO_OPINION, Example
from bertcl.data import limits
from bertcl.data.cells import SPREADSHEET_ERRORS, cell_text
from bertcl.data.labels import CONFLICT, SIGNED, Labels, are_signed, is_polarity, label_notes
from bertcl.data.record import SKIPPED, Reading, Record
from bertcl.data.spans import clean, tidy

_NO_LABEL = ("n/a", "na", "nan", "null", "?")


@dataclass(frozen=True, slots=True)
class SetAside:
    """A row that is not used. One that is labelled `conflict`, or not labelled yet, is not `broken`."""

    line: int
    reason: str
    label: str | None = None
    broken: bool = True


@dataclass(repr=False)
class Table(Sequence[Example]):
    """A sequence of examples, as `read` returns it."""

    examples: list[Example] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each example stands in the file
    set_aside: list[SetAside] = field(default_factory=list)
    bare: list[str] = field(default_factory=list)  # texts that the file lists with no aspect
    categories: list[Example] = field(default_factory=list)  # each distinct (text, category, label)
    undecided: list[Example] = field(default_factory=list)  # set aside for their label alone: they are still aspects
    notes: list[str] = field(default_factory=list)
    has_answers: bool = False  # its labels are the output of `predict`
    name: str = "the data"
    format: str = "rows"
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    domains: list[str | None] = field(default_factory=list)  # what each row has in a column `domain`
    is_for_testing: bool = False  # it is the labelling page's test set
    named_labels: frozenset[str | None] = frozenset()  # those that the option `labels` gives

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> list[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | list[Example]:
        return self.examples[index]

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __len__(self) -> int:
        return len(self.examples)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} examples from {self.name}, {len(self.set_aside):,} set aside>"

    def label_counts(self) -> Counter[str]:
        return Counter(example.label for example in self if example.label is not None)

    def set_aside_summary(self) -> list[str]:
        """A line for each of the commonest reasons, with its count and where to look."""
        by_reason: dict[str, list[int]] = {}
        for row in self.set_aside:
            by_reason.setdefault(row.reason, []).append(row.line)
        ranked = sorted(by_reason.items(), key=lambda item: -len(item[1]))
        summary = [f"{len(lines):,} × {reason} ({some_lines(lines)})" for reason, lines in ranked[:8]]
        if rest := sum(len(lines) for _, lines in ranked[8:]):
            summary.append(f"{rest:,} for other reasons")
        return summary

    def remarks(self) -> list[str]:
        """What the user should be told about the reading."""
        count = f"Set aside {len(self.set_aside):,} of the {len(self) + len(self.set_aside):,} rows of {self.name}:"
        set_aside = "\n  ".join([count, *self.set_aside_summary()])
        return [set_aside] * bool(self.set_aside) + [f"Note: {note}" for note in self.notes]

    def labelled(self) -> list[Example]:
        """The rows to learn from or score on. Refuses a table that has none, or too many broken ones."""
        if self.has_answers:
            raise DataError(
                f"{self.name} is the output of `predict`, so its labels are the model's own answers. Name the true "
                "ones with --label-column input_label, or if you have corrected these, with --label-column label."
            )
        broken, total = sum(row.broken for row in self.set_aside), len(self) + len(self.set_aside)
        reasons = "".join(f"\n  {line}" for line in self.set_aside_summary())
        if broken > limits.BROKEN_SHARE * total:
            raise DataError(
                f"{broken:,} of the {total:,} rows of {self.name} are broken, which is more than "
                f"{limits.BROKEN_SHARE:.0%}. Mend or delete them, then try again.{reasons}"
            )
        if examples := [example for example in self if example.label is not None]:
            return examples
        advice = " If a column holds the labels, name it with --label-column." if self.columns else ""
        raise DataError(f"No row of {self.name} has a text, an aspect and a label.{advice}{reasons}")


def some_lines(lines: Sequence[int]) -> str:
    lines = list(dict.fromkeys(lines))
    shown = ", ".join(map(str, lines[:5]))
    return f"line {shown}" if len(lines) == 1 else f"lines {shown}{', ...' if len(lines) > 5 else ''}"


def collect(records: Iterable[Record], reading: Reading) -> Table:
    """Sort a source's records into examples, bare texts and rows set aside."""
    table, spell = Table(), Labels(reading.options)
    found: list[Example] = []
    places: list[tuple[int, str | None]] = []
    topics: list[Example] = []
    for record in records:
        if record.is_skipped:
            table.set_aside.append(SetAside(record.line, SKIPPED, broken=False))
            continue
        if not record.opinions or (record.opinions[0].label == NO_OPINION and not record.opinions[0].aspect):
            if fault := record.fault():
                table.set_aside.append(SetAside(record.line, fault))
                continue
            table.bare.append(clean(record.text))
            del record.opinions[:1]
        for opinion in record.opinions:
            label = spell(opinion.label)
            fault = record.fault(opinion)
            if not fault and label in SPREADSHEET_ERRORS:
                fault = f"label is the spreadsheet error {label}"
            if fault:
                table.set_aside.append(SetAside(record.line, fault, label))
                continue
            found.append(tidy(opinion.example(record.text, label)))
            places.append((record.line, _domain(record)))
        if record.topics and not record.fault():
            text = clean(record.text)
            topics += (
                Example(text, topic.aspect, spell(topic.label), category=topic.category) for topic in record.topics
            )

    _settle_labels(table, found, places)
    topics += (
        Example(example.text, example.category, example.label, category=example.category)
        for example in (*table.examples, *table.undecided)
        if example.category
    )
    table.categories = [topic for topic in dict.fromkeys(topics) if topic.label != CONFLICT]
    table.notes = [*reading.notes, *table.notes, *label_notes(table.label_counts())]
    table.name, table.format, table.encoding = reading.name, reading.format, reading.encoding
    table.columns, table.has_answers = reading.columns, reading.has_answers
    table.is_for_testing = "for_testing" in reading.names
    table.named_labels = frozenset(spell.mapping.values())
    return table


def _domain(record: Record) -> str | None:
    return cell_text(record.columns.get("domain", record.columns.get("Domain"))).strip() or None


def _settle_labels(table: Table, examples: list[Example], places: list[tuple[int, str | None]]) -> None:
    """Decide what only the whole file can tell: whether 0 is neutral, and whether an empty label is a gap."""
    labels = {example.label for example in examples if example.label is not None}
    signed = are_signed(labels)
    if signed and "0" in labels:
        table.notes.append("The labels -1, 0 and 1 are read as negative, neutral and positive.")
    gaps = _NO_LABEL if any(map(is_polarity, labels)) else ()
    for example, (line, domain) in zip(examples, places, strict=True):
        if signed and example.label in SIGNED:
            example = replace(example, label=SIGNED[example.label])
        if (example.label or "").casefold() in gaps:
            example = replace(example, label=None)
        if example.label == CONFLICT or (example.label is None and labels):
            reason = "labelled conflict" if example.label else "no label"
            table.set_aside.append(SetAside(line, reason, example.label, broken=False))
            table.undecided.append(example)
        else:
            table.examples.append(example)
            table.lines.append(line)
            table.domains.append(domain)
    table.set_aside.sort(key=lambda row: row.line)
