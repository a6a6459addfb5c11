"""A folder of tables in, and a folder of the same shape out."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path
from typing import Unpack

import bertcl
from bertcl.cluster.connection import connected
from bertcl.cluster.files import predict_files, tables_in
from bertcl.core.errors import DataError
from bertcl.core.results import OnProgress
from bertcl.data import ReadOptions, stream
from bertcl.output.files import FilePath, new_folder, open_output
from bertcl.output.schema import Predicted, write_predictions
from bertcl.pipelines.rows import labels_of, log, open_rows, watched


def predict_folder(
    address: str,
    model: FilePath,
    folder: Path,
    out: Path,
    domain: str | None = None,
    *,
    revision: int | None = None,
    int8: bool = False,
    min_confidence: float = 0.0,
    progress: OnProgress | None = None,
    **reading: Unpack[ReadOptions],
) -> None:
    """A file in `out` for each in `folder`, with the same name, format and order of rows."""
    files = tables_in(folder, [out])
    with connected(address), new_folder(out) as results:
        counts = {file: open_rows(stream, file, reading)[1] or 0 for file in files}
        opened, total = bertcl.Model.open(model, revision=revision), sum(counts.values())
        labels, revision = labels_of(opened, domain), opened.revision
        given = predict_files(
            model, files, domain, revision=revision, int8=int8, min_confidence=min_confidence, **reading
        )
        with closing(given):
            answers = watched(_as_counted(given, counts), total, progress)
            for file, count in counts.items():
                (target := results / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                with open_output(target) as table:
                    write_predictions(table, islice(answers, count), labels)
            next(answers, None)  # This finds any row too many.
    log.info(f"Wrote {total:,} rows to {len(files):,} files in {out}, with revision {revision}.")


def _as_counted(answers: Iterator[tuple[Path, Predicted]], counts: dict[Path, int]) -> Iterator[Predicted]:
    expected = (file for file, count in counts.items() for _ in range(count))
    for file, given in zip_longest(expected, answers):
        if given is None or given[0] != file:
            raise DataError(f"{file or given[0]} or a file beside it changed while being read. Run this again.")
        yield given[1]
