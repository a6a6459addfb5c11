"""Checks on labelled rows before any work is done. What would give a wrong result stops it; the rest warns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from bertcl.core.errors import DataError, warn
from bertcl.core.example import POLARITIES, Example, labels_of
from bertcl.data import Table, read
from bertcl.data.audit import conflicts, doubts
from bertcl.data.labels import near_miss

_MOST_LABELS = 200
_MOST_TYPOS = 10  # With more rows, "unhappy" beside "happy" is taken to be meant.


def read_labelled(source: Any) -> Table:
    """Read, and warn of what was set aside. Whoever brings a `Table` has already seen that."""
    table = read(source)
    table.labelled()
    if table is not source:
        warn(*table.remarks())
    return table


def read_training(source: Any) -> Table:
    if (table := read_labelled(source)).is_for_testing:
        raise DataError(
            f"{table.name} holds the reviews that are kept for testing, and once learned they test nothing. "
            "Learn train.jsonl beside it, and give this file to --guard."
        )
    return table


def check_new(table: Table, known: Collection[str]) -> None:
    """`known` are the ready model's labels, if the model starts from it."""
    labels = labels_of(table.labelled())
    if len(labels) < 2 and labels[0] not in known:
        raise DataError(
            f"Every row of {table.name} has the label {labels[0]!r}, so there is nothing to tell apart. "
            "Add rows with another label."
        )
    _require_few(table, labels)
    warn(*doubts(table, known))


def rows_for(domain: str, table: Table, domains: Collection[str]) -> Table:
    """Without the rows that its column `domain` files under the model's other domains."""
    others = [name for name in table.domains if name and name != domain and name in domains]
    if not others:
        return table
    filed = f"{len(others):,} of the {len(table):,} rows of {table.name} are filed under {_listed(set(others))}"
    remedy = f"Give the file to each domain in turn, or to teach them to {domain!r}, delete its column `domain`."
    kept = [index for index, name in enumerate(table.domains) if name == domain or name not in domains]
    if not kept:
        raise DataError(f"{filed}, and none under {domain!r}. {remedy}")
    warn(f"{filed}, and are left out. {remedy}")
    columns: dict[str, Any] = {
        name: [getattr(table, name)[n] for n in kept] for name in ("examples", "lines", "domains")
    }
    gone = {row.text for row in table} - {row.text for row in columns["examples"]}
    for name in ("categories", "undecided"):
        columns[name] = [row for row in getattr(table, name) if row.text not in gone]
    return replace(table, **columns)


def check_update(table: Table, known: Collection[str]) -> None:
    labels = labels_of(table.labelled())
    new = [label for label in labels if label not in known]
    _require_few(table, [*known, *new])
    # A file of -1/0/1 that happens to have no -1 is read as numbers, and must not become labels of its own.
    if len(new) == len(labels) > 1 or (any(map(_is_number, new)) and not any(map(_is_number, known))):
        raise _mismatch(table.name, new, known)
    counts = table.label_counts()
    for label in new:
        meant = label not in table.named_labels and near_miss(label, [*known, *POLARITIES])
        if meant and (meant in POLARITIES or meant.casefold() == label.casefold() or counts[label] <= _MOST_TYPOS):
            raise DataError(
                f"The label {label!r} in {table.name} looks like a typo of {meant!r}, so nothing was learned. Mend it, "
                f'or give --labels "{label}={meant}". To add it as a new label, give --labels "{label}={label}", or '
                f"in Python, read(rows, labels={{{label!r}: {label!r}}})."
            )
    if new:
        warn(f"The domain did not know the labels {_listed(new)}, and will learn them. If they are typos, roll back.")
    warn(*conflicts(table))


def check_gold(name: str, examples: Sequence[Example], known: Collection[str]) -> None:
    """Rows to score on must have labels that can be answered."""
    unknown = [example for example in examples if example.label not in known]
    if len(unknown) == len(examples):
        raise _mismatch(name, labels_of(unknown), known)
    if unknown:
        warn(
            f"{len(unknown):,} rows of {name} count as wrong, because the domain cannot answer "
            f"{_listed(labels_of(unknown))}. If they mean a label that it has, rename them with --labels OLD=NEW."
        )


def unseen_rows(dev: Table, train: Table, known: Collection[str]) -> list[Example]:
    """The dev rows that are not also training rows."""
    examples, seen = dev.labelled(), {(row.text, row.aspect) for row in train}
    check_gold(dev.name, examples, {*known, *labels_of(train.labelled())})
    unseen = [row for row in examples if (row.text, row.aspect) not in seen]
    if len(unseen) < 0.8 * len(examples):
        warn(
            f"{len(examples) - len(unseen):,} of the {len(examples):,} dev rows are training rows, and are not scored."
        )
    return unseen


def _require_few(table: Table, labels: Sequence[str]) -> None:
    if len(labels) > _MOST_LABELS:
        raise DataError(
            f"{table.name} makes {len(labels):,} different labels, and the limit is {_MOST_LABELS}. "
            "Check which column is read as the label, with `bertcl check`."
        )


def _mismatch(name: str, found: Iterable[str], known: Iterable[str]) -> DataError:
    return DataError(
        f"The rows of {name} have the labels {_listed(found)}, but the domain's are {_listed(known)}. "
        "Say which is which with --labels OLD=NEW,..., or name another domain."
    )


def _listed(labels: Iterable[str]) -> str:
    return ", ".join(sorted(labels)[:8])


def _is_number(label: str) -> bool:
    return label.removeprefix("-").isdecimal()
