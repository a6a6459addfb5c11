"""Findings as a page or a table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from bertcl.errors import DataError
from bertcl.output.files import FilePath, open_output, replacing
from bertcl.output.pages import PAGE_SUFFIXES, write_page
from bertcl.output.results import UNSURE
from bertcl.output.writers import WRITERS
from bertcl.pipelines.findings.counts import Findings

_RANKED, _GROUPS, _RANKED_IN_GROUP, _QUOTES = 15, 24, 6, 2
_OTHER_COLOURS = ("#4477aa", "#ccbb44", "#aa3377", "#66ccee", "#228833", "#ee6677", "#332288", "#997700")  # Paul Tol's


@contextmanager
def findings_file(path: FilePath, findings: Findings, *, inputs: Iterable[str | None] = ()) -> Iterator[None]:
    """Refuse an unusable `path` now, and write the findings to it when the block ends: a page or a table, by suffix."""
    path = Path(path)
    if path.suffix.lower() in PAGE_SUFFIXES:
        with replacing(path, inputs=inputs) as partial:
            yield
            _write_page(partial, findings)
    elif path.suffix.lower() in WRITERS:
        with open_output(path, inputs=inputs) as table:
            yield
            table.write_all(findings.rows(), findings.columns)
    else:
        raise DataError(
            f"Cannot tell the format of {path}. End its name with .html for a page, or for a table with one of "
            f"{', '.join(WRITERS)}."
        )


def _write_page(path: Path, findings: Findings) -> None:
    labels, (sizes, groups_left_out) = findings.labels, findings.groups(_GROUPS)
    mentioned = list(findings.ranked(_RANKED))
    complaints = list(findings.ranked(_RANKED, complaints=True)) if findings.is_polar else []
    shown = {each.stem: each for each in (*mentioned, *complaints)}
    colours = {
        label: f"var(--{label})" if findings.is_polar or label == UNSURE else colour
        for label, colour in zip(labels, cycle(_OTHER_COLOURS))
    }
    write_page(
        path,
        "findings.html",
        findings=findings,
        colours=colours,
        mentioned=mentioned,
        complaints=complaints,
        groups=[(name, size, list(findings.ranked(_RANKED_IN_GROUP, group=name))) for name, size in sizes.items()],
        groups_left_out=groups_left_out,
        anchors={key: f"aspect-{number}" for number, key in enumerate(shown, 1)},
        quoted=[(each, {label: findings.quotes(each, label, _QUOTES) for label in labels}) for each in shown.values()],
    )
