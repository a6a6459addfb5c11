"""A file through `analyze`, with its journal and its findings."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from bertcl.core import arguments
from bertcl.core.errors import BertclError, log
from bertcl.core.pages import counted
from bertcl.core.results import OnProgress
from bertcl.core.review import Review
from bertcl.data import ReadOptions, stream_texts
from bertcl.data.folders import stream_folder, tables_in
from bertcl.output.files import FilePath, Outputs, open_output
from bertcl.output.labelstudio import open_tasks
from bertcl.output.protected import require_own_names
from bertcl.output.schema import write_reviews
from bertcl.pipelines.journal import open_journal
from bertcl.pipelines.runner import Opener, Spool, file_of, labels_of, opened, run, shown, watched
from bertcl.report import Findings, findings_file
from bertcl.report.dates import DateOrder
from bertcl.report.files import sheet_file, summary_file


def analyze_file(
    model: Opener,
    source: Any,
    domain: str | None = None,
    *,
    aspects: Sequence[str] | None = None,
    out: FilePath | None = None,
    findings: FilePath | Sequence[FilePath] = (),
    summary: FilePath | None = None,
    topics: Any = None,
    save_topics: FilePath | None = None,
    baseline: FilePath | Mapping[str, Any] | None = None,
    label_studio: FilePath | None = None,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    date_order: DateOrder | None = None,
    as_of: str | None = None,
    stars: str | None = None,
    keep_personal: bool = False,
    quotes: bool = True,
    keep: bool = True,
    int8: bool = False,
    min_confidence: float = 0.0,
    ray: str | None = None,
    on_answer: Callable[[Review], None] | None = None,
    progress: OnProgress | None = None,
    **reading: Unpack[ReadOptions],
) -> Findings:
    """Analyse each review of `source` into the file `out`, and write the findings to `findings` and `summary`.

    `source` may be a folder of tables, whose rows get a column "file". With `ray`, a cluster analyses them.
    Topics are found over the whole file, so if a file is written or topics are given, `on_answer` waits for its end.
    If a run that writes is cut short, the same call goes on from where it stopped. The findings hold every review in
    memory. Without `keep` they are made only if a file needs them, and those returned may be empty. `Findings`
    explains `topics`, `baseline`, and the options from `by` to `quotes`. `save_topics` names a sheet to write.
    """
    findings = [findings] if isinstance(findings, str | os.PathLike) else findings
    file, aspects = file_of(source), arguments.aspects(aspects)
    if aspects and topics is not None:
        raise BertclError("--aspects and --topics both name the topics. Add those names to the sheet.")
    given = [Path(each) for each in map(file_of, (topics, baseline)) if each]
    paths = require_own_names([out, *findings, summary, save_topics, label_studio], file, *given)
    progress = arguments.progress(progress)
    name = Path(file).name if file and file != "-" else ""
    columns: dict[str, Any] = {"date": date, "date_order": date_order, "as_of": as_of, "stars": stars}
    found = Findings(name, by, topics=topics, baseline=baseline, keep_personal=keep_personal, quotes=quotes, **columns)
    reviews = Spool[Review]()
    if file and Path(file).is_dir():
        reviews.read(partial(stream_folder, tables_in(Path(file), paths + given)), Path(file), reading)
    elif ray is None:
        reviews.read(stream_texts, source, reading)
    else:
        raise BertclError("--ray analyses a FOLDER of tables. Name one, or leave out --ray.")
    found.check(reviews)
    with ExitStack() as working, Outputs() as writing:  # The journal goes only once the outputs are in place.
        results = out and writing.enter_context(open_output(out))
        for path in findings:
            writing.enter_context(findings_file(path, found))
        if summary:
            writing.enter_context(summary_file(summary, found))
        if save_topics:
            writing.enter_context(sheet_file(save_topics, found))
        tasks = label_studio and writing.enter_context(open_tasks(label_studio))
        model = opened(model)
        labels = labels_of(model, domain, aspects)
        found.use(model, aspects)
        asked: dict[str, Any] = {"domain": domain, "aspects": aspects, "int8": int8, "min_confidence": min_confidence}
        ask: Callable[[list[Review]], list[Review]] = partial(model.analyze, **asked)
        if ray is not None:
            from bertcl.cluster.connection import connected
            from bertcl.cluster.files import answer_batches

            working.enter_context(connected(ray))
            batches = answer_batches(model.path, model.revision, "analyze", asked, reviews.batches())
            answered = watched(working.enter_context(closing(batches)), reviews.count, progress)
        else:
            ask = working.enter_context(open_journal(paths[0], ask, (model.digest, asked))).answer if paths else ask
            answered = run(reviews, ask, progress)
        is_sorted = topics is not None or baseline is not None or (file and found.is_closed)
        if (paths or is_sorted) and (out or on_answer):
            answered = _with_topics(answered, found)
        elif keep or findings or summary or save_topics:
            answered = shown(answered, found.add)
        answered = shown(answered, on_answer, tasks and tasks.add_review)
        if results:
            write_reviews(results, answered, labels)
        deque(answered, 0)
        if progress and (findings or summary):
            progress("findings", 0, None)
    if paths:
        log.info(f"Analysed {counted(reviews.usable, 'review')}, and wrote {', '.join(map(str, paths))}.")
    return found


def _with_topics(reviews: Iterator[Review], found: Findings) -> Iterator[Review]:
    """The answers wait on the disk until the findings have seen them all."""
    waiting = Spool[Review]()
    waiting.extend(shown(reviews, found.add))
    yield from found.with_topics(waiting)
