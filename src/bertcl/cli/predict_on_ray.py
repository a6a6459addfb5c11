"""`bertcl predict --ray`: a folder of tables in, and a folder of the same shape out."""

from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from bertcl.cli.options import stream_rows
from bertcl.cli.prediction_output import COLUMNS, labels_of, table_row, tell_failures
from bertcl.cli.terminal import progress_bar, tell
from bertcl.cluster import connected, find_tables, predict_files
from bertcl.data import ReadOptions, open_output
from bertcl.data.folders import new_folder
from bertcl.errors import BertclError, DataError


def predict_on_ray(
    address: str, model_path: Path, folder: Path, out: Path, asked: dict[str, Any], reading: ReadOptions
) -> None:
    """A file in `out` for each in `folder`, with the same name, format and order of rows."""
    files, others = find_tables(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise BertclError(f"{out} is inside {folder}, where the next run would read it. Name a folder outside.")
    if others:
        tell(f"Note: {len(others):,} files are not CSV, TSV or Parquet and are left out, such as {others[0]}.")
    with connected(address), new_folder(out) as results:
        counts = {file: sum(1 for _ in stream_rows(file, reading)) for file in files}

        from bertcl import Model

        model = Model.open(model_path, revision=asked["revision"])
        labels, total, done, failed = labels_of(model, asked["domain"]), sum(counts.values()), 0, 0
        asked = asked | {"revision": model.revision}
        answers = predict_files(model_path, files, **asked, **reading)
        changed = f"A file in {folder} changed while it was being read. Run this again once the files are complete."
        with closing(answers), progress_bar("Predicting") as progress:
            for file, count in counts.items():
                target = results / file.relative_to(folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                with open_output(target, columns=COLUMNS) as table:
                    for source, (row, prediction) in islice(answers, count):
                        if source != file:
                            raise DataError(changed)
                        table.write(table_row(row, prediction, labels))
                        done, failed = done + 1, failed + (prediction is None)
                        progress("", done, total)
            if done < total or next(answers, None):
                raise DataError(changed)
    tell(f"Wrote {done:,} rows to {len(files):,} files in {out}, with revision {model.revision}.")
    tell_failures(failed, done)
