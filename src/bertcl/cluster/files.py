"""Scoring files with Ray Data. They are read on this machine and scored anywhere, so no disk has to be shared.

An item of the dataset is a batch of rows, pickled, since its cells may be of any type. The batches are those of a
single process, and so are the answers.
"""

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Unpack

from bertcl.core.errors import BertclError, BertclWarning, DataError
from bertcl.data import InputRow, ReadOptions, stream
from bertcl.output.schema import Predicted
from bertcl.pipelines.rows import answer, batches, log

Item = dict[str, Any]
Read = Callable[[Path], Iterator[InputRow]]
Ask = Callable[[Any, list[InputRow]], list[Any]]

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
_HIDDEN = (".", "_", "~$")  # as in _SUCCESS, and in the lock of a workbook that is open


def find_tables(folder: Path) -> tuple[list[Path], list[Path]]:
    """The tables under a folder, and its other files. A file that a link also leads to is listed once."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Name one that holds tables.")

    def refuse(error: OSError) -> None:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from error

    files: list[Path] = []
    for place, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(_HIDDEN))
        files += [Path(place, name) for name in sorted(names) if not name.startswith(_HIDDEN)]
    # Of a file's names, the one with no link in it comes last, and is kept.
    by_links = sorted(files, key=lambda file: file.resolve() == folder.resolve() / file.relative_to(folder))
    kept = set({file.resolve(): file for file in by_links}.values())
    files = [file for file in files if file in kept]
    if not (tables := [file for file in files if file.suffix.lower() in _SUFFIXES]):
        raise DataError(f"{folder} holds no file whose name ends in {', '.join(_SUFFIXES)}. Name another folder.")
    return tables, [file for file in files if file.suffix.lower() not in _SUFFIXES]


def tables_in(folder: Path, outputs: Sequence[Path]) -> list[Path]:
    """A folder's tables, with a note on its other files. It must hold none of the `outputs`."""
    files, others = find_tables(folder)
    for out in outputs:
        if out.resolve().is_relative_to(folder.resolve()):
            raise BertclError(f"{out} is inside {folder}, where the next run would read it. Name a place outside.")
    if others:
        log.info(f"Note: {len(others):,} files are not tables and are left out, such as {others[0]}.")
    return files


def predict_files(
    model: str | os.PathLike[str],
    files: Sequence[Path],
    domain: str | None = None,
    *,
    revision: int | None = None,
    int8: bool = False,
    min_confidence: float = 0.0,
    **reading: Unpack[ReadOptions],
) -> Generator[tuple[Path, Predicted], None, None]:
    """Each row of each file exactly once, in order, with its file. One revision answers them all.

    Call it within `connected`.
    """
    asked = {"domain": domain, "int8": int8, "min_confidence": min_confidence}
    return answer_files(model, revision, files, partial(stream, **reading), partial(_predict, asked))


def answer_files(
    model: str | os.PathLike[str], revision: int | None, files: Sequence[Path], read: Read, ask: Ask
) -> Generator[tuple[Path, Any], None, None]:
    """The same for any job. `read` gives a file's rows here, and `ask(model, rows)` their answers on a worker."""
    import ray

    from bertcl.cluster.model_copy import ModelCopy

    if not ray.is_initialized():  # Ray would start a cluster of its own.
        raise BertclError("There is no connection to a Ray cluster. Call this within `connected(address)`.")
    copy = ray.put(ModelCopy.pack(model, revision))
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    items = [{"file": index, "path": os.fsencode(file.absolute())} for index, file in enumerate(files)]
    dataset: ray.data.Dataset = ray.data.from_items(items, override_num_blocks=len(items))
    _configure(dataset.context)
    readers = min(2, len(files))
    # The reader claims no core, because a head node often offers none. Scorers are tasks and not actors, so the
    # batches of a node that is lost go to any other.
    dataset = dataset.map_batches(
        partial(_read, read),
        batch_size=1,
        num_cpus=0,
        label_selector=here,
        compute=ray.data.TaskPoolStrategy(readers),
    )
    dataset = dataset.map(partial(_score, copy, ask), num_cpus=1)
    told: set[str] = set()
    for item in dataset.iter_rows():
        if isinstance(outcome := pickle.loads(item["content"]), BertclError):
            raise outcome
        answers, doubts = outcome
        for doubt in doubts - told:
            warnings.warn(doubt, BertclWarning, stacklevel=2)
        told |= doubts
        yield from ((files[item["file"]], each) for each in answers)


def _configure(context: Any) -> None:
    context.execution_options.preserve_order = True
    context.target_max_block_size = context.target_min_block_size = 1  # A task for each batch spreads even one file.
    context.enable_progress_bars = context.print_on_execution_start = False
    context.issue_detectors_config.detectors = []  # They ask the dashboard, which may be off.
    logging.getLogger("ray.data").setLevel(logging.ERROR)


def _predict(asked: dict[str, Any], model: Any, rows: list[InputRow]) -> list[Any]:
    return model.predict(rows, **asked)


def _read(read: Read, item: Item) -> Iterator[Item]:
    """A user's mistake travels as a value, here and in `_score`, because Ray Data would log it with a traceback."""
    try:
        for batch in batches(read(Path(os.fsdecode(item["path"][0])))):
            yield {"file": item["file"], "content": [pickle.dumps(batch)]}
    except BertclError as error:
        yield {"file": item["file"], "content": [pickle.dumps(error)]}


def _score(copy: Any, ask: Ask, item: Item) -> Item:
    if isinstance(batch := pickle.loads(item["content"]), BertclError):
        return item
    try:
        with warnings.catch_warnings(record=True, action="always", category=BertclWarning) as caught:
            answers = answer(batch, partial(ask, _model(copy)))
    except BertclError as error:
        return item | {"content": pickle.dumps(error)}
    doubts = {str(each.message) for each in caught or () if each.category is BertclWarning}
    return item | {"content": pickle.dumps((answers, doubts))}


@lru_cache(1)
def _model(copy: Any) -> Any:
    """Ray gives a worker one task after another, so each loads the model once."""
    import ray

    return ray.get(copy).unpack()
