"""A file through `predict`, and the sheet of its least certain rows."""

import heapq
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

from bertcl.core.errors import log
from bertcl.core.pages import counted
from bertcl.core.results import OnProgress
from bertcl.core.review import InputRow, Prediction
from bertcl.data import ReadOptions, stream
from bertcl.data.spans import is_named, locate_term
from bertcl.output.files import FilePath, Outputs, open_output
from bertcl.output.labelstudio import open_tasks
from bertcl.output.protected import free_name, require_own_names
from bertcl.output.schema import DOUBT_COLUMNS, doubt_row, write_predictions
from bertcl.pipelines.runner import Opener, Spool, file_of, labels_of, opened, run, shown


def predict_file(
    model: Opener,
    source: Any,
    domain: str | None = None,
    *,
    out: FilePath | None = None,
    review: FilePath | None = None,
    review_rows: int = 100,
    label_studio: FilePath | None = None,
    int8: bool = False,
    min_confidence: float = 0.0,
    on_answer: Callable[[InputRow, Prediction | None], None] | None = None,
    progress: OnProgress | None = None,
    **reading: Unpack[ReadOptions],
) -> None:
    """Answer each row of `source` into the file `out`. The least certain rows go to `review`, ready to label.

    If `review` holds someone's work, it is kept, and the new sheet gets a number.
    """
    review = review and free_name(review)
    require_own_names([out, review, label_studio], file_of(source))
    doubts: dict[object, dict[str, Any]] = {}
    heap: list[tuple[float, object]] = []  # The most certain is on top, to be dropped first.

    def doubt(row: InputRow) -> None:
        if row.prediction and row.example and (key := (row.text, row.aspect, row.example.start or 0)) not in doubts:
            doubts[key] = doubt_row(row, row.prediction)
            heapq.heappush(heap, (-row.prediction.confidence, key))
            if len(heap) > review_rows:
                del doubts[heapq.heappop(heap)[1]]

    def tell(row: InputRow) -> None:
        if on_answer:
            on_answer(row, row.prediction)

    def add_task(row: InputRow) -> None:
        tasks.add_row(row, locate_term(row.example) if row.example and is_named(row.example) else None)

    with Outputs() as stack:
        results = out and stack.enter_context(open_output(out))
        sheet = review and stack.enter_context(open_output(review, columns=DOUBT_COLUMNS))
        tasks: Any = label_studio and stack.enter_context(open_tasks(label_studio))
        (rows := Spool[InputRow]()).read(stream, source, reading)
        model = opened(model)
        labels = labels_of(model, domain)
        ask = partial(model.predict, domain=domain, int8=int8, min_confidence=min_confidence)
        answers = shown(run(rows, ask, progress), tell, sheet and doubt, tasks and add_task)
        if results:
            write_predictions(results, answers, labels)
        deque(answers, 0)
        if sheet:
            sheet.write_all(sorted(doubts.values(), key=lambda cells: cells["confidence"]))
    if results:
        log.info(f"Wrote {counted(results.count, 'row')} to {out}.")
    if sheet:
        log.info(f"Wrote the {sheet.count:,} least certain rows to {review}. Label them for `learn --update`.")
    if tasks:
        log.info(f"Wrote Label Studio's tasks to {label_studio}.")
