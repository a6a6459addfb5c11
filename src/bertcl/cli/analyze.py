"""`bertcl analyze`"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.analysis_output import COLUMNS, json_row, say_analysis, say_findings, say_groups, table_rows
from bertcl.cli.journal import Journal, journal_path, open_journal
from bertcl.cli.terminal import progress_bar, say_json, tell
from bertcl.data import ReadOptions, Row, open_output, stream_texts
from bertcl.data.columns import listed
from bertcl.errors import BertclError
from bertcl.report import Findings, findings_file
from bertcl.report.pages import counted
from bertcl.results import NOT_MENTIONED, UNFAMILIAR, Analysis, OnProgress

# Enough for the model to batch sentences of like length, and little to lose to an interruption.
_REVIEWS_AT_ONCE, _CHARACTERS_AT_ONCE = 256, 200_000


@options.with_reading_options
def analyze(
    model_path: options.ModelPath,
    file: options.OptionalFile = None,
    text: Annotated[str | None, typer.Option(help="One review, in place of a file.")] = None,
    domain: options.Domain = None,
    aspects: Annotated[
        str | None, typer.Option(metavar="A,B", help="Answer for these learned categories, in place of finding terms.")
    ] = None,
    out: options.Out = None,
    as_json: options.Json = False,
    findings_paths: Annotated[
        list[Path] | None,
        typer.Option("--findings", help="Write the ranked aspects as an .html page or a table. May be repeated."),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Split the findings by this column.")] = None,
    min_confidence: options.MinConfidence = 0.0,
    int8: options.Int8 = False,
    revision: options.Revision = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find and judge the aspects of whole reviews. If a run that writes a file is cut short, run it again to resume."""
    paths, is_for_the_eye = [path for path in (out, *(findings_paths or ())) if path], not (out or as_json)
    wants_findings = bool(findings_paths or (file and is_for_the_eye))
    if len({path.resolve() for path in paths}) < len(paths):
        raise BertclError("--out and --findings name the same file twice. Give each its own.")
    if by is not None and not wants_findings:
        raise BertclError("--by splits the findings of a file. Add --findings PAGE.html, or leave out --by.")
    categories = None if aspects is None else _categories(aspects)
    rows, total, by = _input_rows(file, text, by, reading)

    with closing(Findings(Path(file).name if file and file != "-" else "", by)) as findings, ExitStack() as stack:
        results = out and stack.enter_context(open_output(out, inputs=[file], columns=COLUMNS))
        for path in findings_paths or ():
            stack.enter_context(findings_file(path, findings, inputs=[file]))

        from bertcl import Model
        from bertcl.store import Folder

        model = Model.open(model_path, revision=revision, device=device)
        domains = model.domains.values() if domain is None else [model.domain(domain)]
        labels = [*dict.fromkeys(label for info in domains for label in info.labels), *[NOT_MENTIONED] * bool(aspects)]
        ask = partial(model.analyze, domain=domain, aspects=categories, int8=int8, min_confidence=min_confidence)
        # A revision's number is not enough, since a model that is made anew counts from zero again.
        context = (Folder(model_path).pointer().revisions[model.revision], ask.keywords, device, version("bertcl"))
        journal = stack.enter_context(open_journal(journal_path(paths[0]), context)) if paths else None

        done = failed = unfamiliar = 0
        chosen: Counter[str] = Counter()
        with progress_bar("Analysing") as progress:
            for done, (row, analysis) in enumerate(_answers(rows, total, ask, journal, progress), 1):
                failed += analysis is None
                if analysis:
                    chosen[analysis.domain] += 1
                    unfamiliar += UNFAMILIAR in analysis.flags
                if wants_findings:
                    findings.add(analysis, by and row.columns.get(by))
                if out and results:
                    is_nested = out.suffix.lower() in (".json", ".jsonl")
                    for cells in [json_row(row, analysis)] if is_nested else table_rows(done, row, analysis, labels):
                        results.write(cells)
                if as_json:
                    say_json(json_row(row, analysis))
                elif analysis and is_for_the_eye and not file:
                    say_analysis(analysis)
        stack.close()
        if paths:
            journal_path(paths[0]).unlink(missing_ok=True)
            tell(f"Analysed {counted(done - failed, 'review')}, and wrote {' and '.join(map(str, paths))}.")
        if file and is_for_the_eye:
            say_findings(findings)
            say_groups(findings)
            if domain is None:
                options.say_chosen(dict(chosen.most_common()), unfamiliar)
    if failed:
        tell(f"{failed:,} of {done:,} rows have no answer. With --out or --json, each one's error says why.")


def _categories(names: str) -> list[str]:
    if categories := [name for name in dict.fromkeys(map(str.strip, names.split(","))) if name]:
        return categories
    raise BertclError("--aspects takes categories, as in --aspects delivery,price. `bertcl info` lists the model's.")


def _input_rows(
    file: str | None, text: str | None, by: str | None, reading: ReadOptions
) -> tuple[Iterator[Row], int | None, str | None]:
    """The rows, their number if it can be known, and the file's own spelling of the column `by`."""
    if (file is None) == (text is None):
        raise BertclError("Give a FILE or --text, but not both. A file's column of texts is named with --text-column.")
    notes: list[str] = []
    rows = stream_texts([{"text": text}]) if file is None else stream_texts(file, notes=notes, **reading)
    first = list(islice(rows, _REVIEWS_AT_ONCE))
    if file is None and first[0].error:
        raise BertclError(f"There is nothing to analyse: {first[0].error}.")
    for note in notes:
        tell(f"Note: {note}")
    if by is not None:
        names = list(dict.fromkeys(name for row in first for name in row.columns))
        by = by if by in names else next((name for name in names if name.casefold() == by.casefold()), by)
        if by not in names:
            others = f"Choose one of {listed(names)}." if names else "There is only the text, so leave out --by."
            raise BertclError(f"There is no column {by!r} to split the findings by. {others}")
    total = sum(1 for _ in stream_texts(file, **reading)) if file and file != "-" and Path(file).is_file() else None
    return chain(first, rows), total, by


def _answers(
    rows: Iterator[Row],
    total: int | None,
    ask: Callable[[list[str]], list[Analysis]],
    journal: Journal | None,
    progress: OnProgress,
) -> Iterator[tuple[Row, Analysis | None]]:
    """Each row with its analysis, which comes from the journal if an earlier run got that far."""
    done, is_resuming = 0, bool(journal)
    progress("", done, total)
    for batch in _batches(rows):
        texts = [row.text for row in batch if row.example]
        analyses = journal.recall(texts) if journal else None
        if analyses is None:
            if is_resuming:
                is_resuming = False
                tell(
                    f"Resuming an unfinished run after {counted(done, 'review')}."
                    if done
                    else "An unfinished run had other reviews, options or weights, so this one starts from the top."
                )
            analyses = ask(texts)
            if journal is not None:
                journal.record(analyses)
        answers = iter(analyses)
        yield from ((row, next(answers) if row.example else None) for row in batch)
        done += len(batch)
        progress("catching up" if is_resuming else "", done, total)  # A new stage starts a new estimate of the time.


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row.text)
        if len(batch) == _REVIEWS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
