"""A file through `analyze`, with its journal and its findings."""

import pickle
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from bertcl.data import InputRow, ReadOptions, stream_texts
from bertcl.errors import BertclError
from bertcl.output.files import FilePath, open_output
from bertcl.output.pages import counted
from bertcl.output.results import NOT_MENTIONED, Analysis, OnProgress
from bertcl.output.schema import Analysed, write_analyses
from bertcl.pipelines.findings import Findings, findings_file, summary_file
from bertcl.pipelines.findings.dates import DateOrder
from bertcl.pipelines.journal import open_journal
from bertcl.pipelines.rows import Opener, answer, batches, file_of, labels_of, log, open_rows, shown, watched


def analyze_file(
    model: Opener,
    source: Any,
    domain: str | None = None,
    *,
    aspects: Sequence[str] | None = None,
    out: FilePath | None = None,
    findings: Sequence[FilePath] = (),
    summary: FilePath | None = None,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    date_order: DateOrder | None = None,
    stars: str | None = None,
    keep: bool = True,
    int8: bool = False,
    min_confidence: float = 0.0,
    on_answer: Callable[[InputRow, Analysis | None], None] | None = None,
    progress: OnProgress | None = None,
    **reading: Unpack[ReadOptions],
) -> Findings:
    """Analyse each review of `source` into the file `out`, and write the findings to `findings` and `summary`.

    Topics are merged over the whole file, so if any file is written, `on_answer` is called only after the last review.
    If such a run is cut short, the same call goes on from where it stopped. The findings hold every review in
    memory. Without `keep` they are made only if a file needs them, and those returned may be empty.
    """
    paths, file = [Path(path) for path in (out, *findings, summary) if path], file_of(source)
    if len({path.resolve() for path in paths}) < len(paths):
        raise BertclError("--out, --findings and --summary name the same file twice. Give each its own.")
    name = Path(file).name if file and file != "-" else ""
    found = Findings(name, by, date=date, date_order=date_order, stars=stars)
    rows, total = open_rows(stream_texts, source, reading, found.check if by or date or stars else None)
    done = Counter[bool]()
    with ExitStack() as journaling, ExitStack() as writing:  # The journal goes only once the outputs are in place.
        results = out and writing.enter_context(open_output(out, inputs=[file]))
        for path in findings:
            writing.enter_context(findings_file(path, found, inputs=[file]))
        if summary:
            writing.enter_context(summary_file(summary, found, inputs=[file]))
        model = model() if callable(model) else model
        labels, found.embed = labels_of(model, domain) + [NOT_MENTIONED] * bool(aspects), getattr(model, "embed", None)
        ask: Any = partial(model.analyze, domain=domain, aspects=aspects, int8=int8, min_confidence=min_confidence)
        if paths:
            ask = journaling.enter_context(open_journal(paths[0], ask, (model.digest, ask.keywords))).answer
        answered = (each for batch in batches(rows) for each in answer(batch, lambda its: ask([r.text for r in its])))
        answers, keep = watched(answered, total, progress), bool(keep or findings or summary)
        answers = shown(answers, keep and found.add_row, lambda _, analysis: done.update([analysis is not None]))
        if paths and (out or on_answer):
            answers = _with_merged_topics(answers, found, paths[0].parent)
        answers = shown(answers, on_answer)
        if results:
            write_analyses(results, answers, labels)
        deque(answers, 0)
        if progress and (findings or summary):
            progress("findings", 0, None)
    if paths:
        log.info(f"Analysed {counted(done[True], 'review')}, and wrote {' and '.join(map(str, paths))}.")
    return found


def _with_merged_topics(answers: Iterable[Analysed], found: Findings, folder: Path) -> Iterator[Analysed]:
    """The answers wait on the disk until the findings have seen them all."""
    with tempfile.TemporaryFile(dir=folder) as spool:
        count, has_opinions = 0, False
        for row, analysis in answers:
            pickle.dump((row, analysis), spool)
            count, has_opinions = count + 1, has_opinions or bool(analysis and analysis.opinions)

        def again() -> Iterator[Analysed]:
            spool.seek(0)
            return (pickle.load(spool) for _ in range(count))

        if has_opinions and not found.reviews:
            deque(shown(again(), found.add_row), 0)
        yield from found.with_topics(again()) if has_opinions else again()
