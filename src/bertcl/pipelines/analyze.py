"""A file through `analyze`, with its journal and its findings."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Unpack

from bertcl.data import InputRow, ReadOptions, stream_texts
from bertcl.data.columns import listed
from bertcl.errors import BertclError
from bertcl.output.files import FilePath, open_output
from bertcl.output.pages import counted
from bertcl.output.results import NOT_MENTIONED, Analysis, OnProgress
from bertcl.output.schema import write_analyses
from bertcl.pipelines.findings import Findings, findings_file
from bertcl.pipelines.journal import open_journal
from bertcl.pipelines.rows import Opener, answer, batches, file_of, labels_of, log, open_rows, watched


def analyze_file(
    model: Opener,
    source: Any,
    domain: str | None = None,
    *,
    aspects: Sequence[str] | None = None,
    out: FilePath | None = None,
    findings: Sequence[FilePath] = (),
    by: str | None = None,
    int8: bool = False,
    min_confidence: float = 0.0,
    on_answer: Callable[[InputRow, Analysis | None], None] | None = None,
    progress: OnProgress | None = None,
    **reading: Unpack[ReadOptions],
) -> Findings:
    """Analyse each review of `source` into the file `out`, and write the findings to each of `findings`.

    If a run that writes a file is cut short, the same call goes on from where it stopped.
    """
    paths, file = [Path(path) for path in (out, *findings) if path], file_of(source)
    if len({path.resolve() for path in paths}) < len(paths):
        raise BertclError("--out and --findings name the same file twice. Give each its own.")
    rows, total = open_rows(stream_texts, source, reading)
    first = list(islice(rows, 256))
    found = Findings(Path(file).name if file and file != "-" else "", by and _column(by, first))

    def count(row: InputRow, analysis: Analysis | None) -> None:
        found.add(analysis, found.by and row.columns.get(found.by))

    with ExitStack() as journaling, ExitStack() as writing:  # The journal goes only once the outputs are in place.
        results = out and writing.enter_context(open_output(out, inputs=[file]))
        for path in findings:
            writing.enter_context(findings_file(path, found, inputs=[file]))
        model = model() if callable(model) else model
        labels = labels_of(model, domain) + [NOT_MENTIONED] * bool(aspects)
        ask: Any = partial(model.analyze, domain=domain, aspects=aspects, int8=int8, min_confidence=min_confidence)
        if paths:
            ask = journaling.enter_context(open_journal(paths[0], ask, (model.digest, ask.keywords))).answer
        answered = (
            answer(batch, lambda usable: ask([row.text for row in usable])) for batch in batches(chain(first, rows))
        )
        answers = watched(chain.from_iterable(answered), total, progress, on_answer, count)
        if results:
            write_analyses(results, answers, labels)
        deque(answers, 0)
    if paths:
        log.info(f"Analysed {counted(found.reviews, 'review')}, and wrote {' and '.join(map(str, paths))}.")
    return found


def _column(asked: str, rows: Sequence[InputRow]) -> str:
    """The file's own spelling of a column's name."""
    names = list(dict.fromkeys(name for row in rows for name in row.columns))
    if matches := [name for name in names if name.casefold() == asked.casefold()]:
        return asked if asked in matches else matches[0]
    others = f"Choose one of {listed(names)}." if names else "There is only the text, so leave out --by."
    raise BertclError(f"There is no column {asked!r} to split the findings by. {others}")
