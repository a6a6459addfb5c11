"""Findings as a page, a workbook, a table or JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bertcl.core.errors import DataError
from bertcl.core.pages import PAGE_SUFFIXES
from bertcl.output.files import FilePath, open_output, replacing
from bertcl.output.writers import WRITERS, to_json, write_workbook
from bertcl.report.findings import Findings
from bertcl.report.sheet import COLUMNS
from bertcl.report.tables import tables, topic_table


@contextmanager
def findings_file(path: FilePath, findings: Findings) -> Iterator[None]:
    """Refuse an unusable `path` now, and write the findings to it when the block ends: a page or a table, by suffix."""
    suffix = (path := Path(path)).suffix.lower()
    if suffix in PAGE_SUFFIXES:
        from bertcl.report.page import write_findings_page

        with replacing(path) as partial:
            yield
            write_findings_page(partial, findings)
    elif suffix == ".xlsx":
        with replacing(path) as partial:
            yield
            sheets = {name: (list(rows[0]), rows) for name, rows in tables(findings.summary()).items()}
            write_workbook(partial, {"topics": topic_table(*findings.worked_out()), **sheets})
    elif suffix in WRITERS:
        with open_output(path) as table:
            yield
            columns, rows = topic_table(*findings.worked_out())
            table.write_all(rows, columns)
    else:
        raise DataError(
            f"Cannot tell the format of {path}. End its name with .html for a page, or for a table with one of "
            f"{', '.join(WRITERS)}."
        )


@contextmanager
def summary_file(path: FilePath, findings: Findings) -> Iterator[None]:
    """The same for `findings.summary()`, as JSON."""
    if Path(path).suffix.lower() != ".json":
        raise DataError(f"The summary is JSON, so end the name {path} with .json. --findings writes a page or a table.")
    with replacing(Path(path)) as partial:
        yield
        partial.write_text(to_json(findings.summary()) + "\n", encoding="utf-8")


@contextmanager
def sheet_file(path: FilePath, findings: Findings) -> Iterator[None]:
    """The same for `findings.sheet()`, as a table."""
    with open_output(path, columns=COLUMNS) as table:
        yield
        table.write_all(findings.sheet())
