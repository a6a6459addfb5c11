"""Files that are read and written on this machine, and answered anywhere, so that no disk has to be shared.

The batches are those of a single process, and so are the answers.
"""

import warnings
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import islice, tee
from pathlib import Path
from typing import Any, Unpack, cast

import bertcl
from bertcl.cluster.connection import connected
from bertcl.core.errors import BertclError, BertclWarning, log
from bertcl.core.results import OnProgress
from bertcl.core.review import InputRow, Prediction, Row, fill
from bertcl.data import ReadOptions, stream
from bertcl.data.folders import tables_in
from bertcl.output.files import FilePath, new_folder, open_output
from bertcl.output.schema import write_predictions
from bertcl.output.writers import WRITERS
from bertcl.pipelines.runner import Spool, batches, labels_of, watched

_BATCHES_A_CORE = 4  # in flight, so that no core waits while an earlier batch is still being answered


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
    files, rows = tables_in(folder, [out]), Spool[InputRow]()
    asked = {"domain": domain, "int8": int8, "min_confidence": min_confidence}
    with connected(address), new_folder(out) as results:
        counts = {file: rows.read(stream, file, reading) for file in files}
        opened = bertcl.Model.open(model, revision=revision)
        labels = labels_of(opened, domain)
        with closing(answer_batches(model, opened.revision, "predict", asked, rows.batches())) as answered:
            answers = watched(answered, rows.count, progress)
            for file, count in counts.items():
                (target := results / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                with open_output(target if target.suffix.lower() in WRITERS else f"{target}.xlsx") as table:
                    write_predictions(table, islice(answers, count), labels)
            deque(answers, 0)
    log.info(f"Wrote {rows.count:,} rows to {len(files):,} files in {out}, with revision {opened.revision}.")


def predict_files(
    model: FilePath,
    files: Sequence[Path],
    domain: str | None = None,
    *,
    revision: int | None = None,
    int8: bool = False,
    min_confidence: float = 0.0,
    **reading: Unpack[ReadOptions],
) -> Generator[tuple[Path, tuple[InputRow, Prediction | None]], None, None]:
    """Each row of each file exactly once, in order, with its file. Call it within `connected`."""
    asked = {"domain": domain, "int8": int8, "min_confidence": min_confidence}
    sent, awaited = tee((file, batch) for file in files for batch in batches(stream(file, **reading)))
    with closing(answer_batches(model, revision, "predict", asked, (batch for _, batch in sent))) as answered:
        for rows, (file, _) in zip(answered, awaited, strict=True):
            yield from ((file, (row, row.prediction)) for row in rows)


def answer_batches(
    model: FilePath, revision: int | None, method: str, options: dict[str, Any], rows: Iterable[list[Row]]
) -> Generator[list[Row], None, None]:
    """Each batch, in order, as a `method` of one revision answers it. A batch whose worker dies is answered again."""
    import ray

    from bertcl.cluster.model_copy import ModelCopy

    if not ray.is_initialized():  # Ray would start a cluster of its own.
        raise BertclError("There is no connection to a Ray cluster. Call this within `connected(address)`.")
    copy = ray.put(ModelCopy.pack(model, revision))
    remote: Any = ray.remote(num_cpus=1)(cast(Any, _answer))
    tasks = (remote.remote([copy], method, options, batch) for batch in rows)  # In a list, the copy is not fetched.
    waiting: deque[Any] = deque()
    told: set[str] = set()
    try:
        while True:
            room = _BATCHES_A_CORE * max(1, int(ray.cluster_resources().get("CPU", 0))) - len(waiting)
            waiting.extend(islice(tasks, max(0, room)))
            if not waiting:
                return
            answered, doubts = ray.get(waiting.popleft())
            for doubt in doubts - told:
                warnings.warn(doubt, BertclWarning, stacklevel=2)
            told |= doubts
            yield answered
    finally:
        for task in waiting if ray.is_initialized() else ():
            ray.cancel(task)


def _answer(copy: list[Any], method: str, options: dict[str, Any], batch: list[Row]) -> tuple[list[Row], set[str]]:
    with warnings.catch_warnings(record=True, action="always", category=BertclWarning) as caught:
        answered = fill(partial(getattr(_model(*copy), method), **options), batch)
    return answered, {str(each.message) for each in caught or () if each.category is BertclWarning}


@lru_cache(1)
def _model(copy: Any) -> Any:
    """Ray gives a worker one task after another, so each loads the model once."""
    import ray

    return ray.get(copy).unpack()
