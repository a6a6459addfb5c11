"""A file through `analyze`, with its journal and its findings."""

import os
import pickle
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Unpack

import bertcl
from bertcl.core import arguments
from bertcl.core.errors import BertclError
from bertcl.core.pages import counted
from bertcl.core.results import OnProgress
from bertcl.core.review import NOT_MENTIONED, Analysis
from bertcl.data import InputRow, ReadOptions, stream_texts
from bertcl.output.files import FilePath, Outputs, open_output
from bertcl.output.labelstudio import open_tasks
from bertcl.output.protected import require_own_names
from bertcl.output.schema import Analysed, write_analyses
from bertcl.pipelines.journal import Ask, open_journal
from bertcl.pipelines.rows import Opener, answer, batches, file_of, labels_of, log, open_rows, opened, shown, watched
from bertcl.report import Findings, findings_file
from bertcl.report.dates import DateOrder
from bertcl.report.files import summary_file

_FILE = "file"


def analyze_file(
    model: Opener,
    source: Any,
    domain: str | None = None,
    *,
    aspects: Sequence[str] | None = None,
    out: FilePath | None = None,
    findings: FilePath | Sequence[FilePath] = (),
    summary: FilePath | None = None,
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
    on_answer: Callable[[InputRow, Analysis | None], None] | None = None,
    progress: OnProgress | None = None,
    **reading: Unpack[ReadOptions],
) -> Findings:
    """Analyse each review of `source` into the file `out`, and write the findings to `findings` and `summary`.

    `source` may be a folder of tables, whose rows get a column "file". With `ray`, a cluster analyses them.
    Topics are merged over the whole file, so if any file is written, `on_answer` is called only after the last review.
    If such a run is cut short, the same call goes on from where it stopped. The findings hold every review in
    memory. Without `keep` they are made only if a file needs them, and those returned may be empty. `Findings`
    explains the options from `by` to `quotes`.
    """
    findings = [findings] if isinstance(findings, str | os.PathLike) else findings
    file, aspects = file_of(source), arguments.aspects(aspects)
    paths, progress = require_own_names([out, *findings, summary, label_studio], file), arguments.progress(progress)
    name = Path(file).name if file and file != "-" else ""
    found = Findings(
        name, by, date=date, date_order=date_order, as_of=as_of, stars=stars, keep_personal=keep_personal, quotes=quotes
    )
    is_folder = bool(file and Path(file).is_dir())
    if ray is not None and not is_folder:
        raise BertclError("--ray analyses a FOLDER of tables. Name one, or leave out --ray.")
    from bertcl.cluster.files import tables_in

    files = tables_in(Path(source), paths) if is_folder else []
    stream = partial(_stream_folder, files) if is_folder else stream_texts
    rows, total = open_rows(stream, source, reading, found.check if by or date or stars else None)
    done = Counter[bool]()
    with ExitStack() as journaling, Outputs() as writing:  # The journal goes only once the outputs are in place.
        results = out and writing.enter_context(open_output(out, inputs=[file]))
        for path in findings:
            writing.enter_context(findings_file(path, found, inputs=[file]))
        if summary:
            writing.enter_context(summary_file(summary, found, inputs=[file]))
        tasks = label_studio and writing.enter_context(open_tasks(label_studio, inputs=[file]))
        model = opened(model)
        labels, found.embed = labels_of(model, domain) + [NOT_MENTIONED] * bool(aspects), model.embed
        asked: dict[str, Any] = {"domain": domain, "aspects": aspects, "int8": int8, "min_confidence": min_confidence}
        if ray is None:
            journal = paths and open_journal(paths[0], partial(model.analyze, **asked), (model.digest, asked))
            ask = journaling.enter_context(journal).answer if journal else partial(model.analyze, **asked)
            answered = _here(rows, ask, is_folder)
        else:
            answered = writing.enter_context(closing(_on_ray(ray, model, Path(source), files, asked, reading)))
        answers, keep = watched(answered, total, progress), bool(keep or findings or summary)
        answers = shown(answers, keep and found.add_row, lambda _, analysis: done.update([analysis is not None]))
        if paths and (out or on_answer):
            answers = _with_merged_topics(answers, found, paths[0].parent)
        answers = shown(answers, on_answer, tasks and tasks.add)
        if results:
            write_analyses(results, answers, labels)
        deque(answers, 0)
        if progress and (findings or summary):
            progress("findings", 0, None)
    if paths:
        log.info(f"Analysed {counted(done[True], 'review')}, and wrote {' and '.join(map(str, paths))}.")
    return found


def _here(rows: Iterable[InputRow], ask: Ask, is_folder: bool) -> Iterator[Analysed]:
    # A batch stays within a file, as on a cluster, so that both give the same scores.
    for _, its in groupby(rows, lambda row: is_folder and row.columns[_FILE]):
        for batch in batches(its):
            yield from answer(batch, lambda usable: ask([row.text for row in usable]))


def _on_ray(
    address: str, model: "bertcl.Model", folder: Path, files: Sequence[Path], asked: dict[str, Any], reading: Any
) -> Generator[Analysed, None, None]:
    from bertcl.cluster.connection import connected
    from bertcl.cluster.files import answer_files

    def ask(copy: "bertcl.Model", rows: list[InputRow]) -> list[Analysis]:
        return copy.analyze([row.text for row in rows], **asked)

    read = partial(_stream_file, folder.absolute(), reading)
    with connected(address), closing(answer_files(model.path, model.revision, files, read, ask)) as answers:
        yield from (each for _, each in answers)


def _stream_folder(files: Sequence[Path], folder: FilePath, **reading: Any) -> Iterator[InputRow]:
    return (row for file in files for row in _stream_file(Path(folder).absolute(), reading, file.absolute()))


def _stream_file(folder: Path, reading: Any, file: Path) -> Iterator[InputRow]:
    for row in stream_texts(file, **reading):
        cells = {f"input_{name}" if name == _FILE else name: cell for name, cell in row.columns.items()}
        yield replace(row, columns={_FILE: file.relative_to(folder).as_posix()} | cells)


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

        if has_opinions and not found.domains:
            deque(shown(again(), found.add_row), 0)
        yield from found.with_topics(again()) if has_opinions else again()
