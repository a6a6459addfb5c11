"""A labelled file through `evaluate`, and the sheet of the rows that the model got wrong."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, Unpack

from bertcl.core.errors import log
from bertcl.core.scores import Assessment
from bertcl.data import ReadOptions, read
from bertcl.output.files import FilePath, open_output
from bertcl.output.protected import require_own_names
from bertcl.pipelines.runner import Opener, file_of, opened

_COLUMNS = ("text", "aspect", "label", "suggested", "confidence", "domain", "line", "was")


def evaluate_file(
    model: Opener,
    source: Any,
    domain: str | None = None,
    *,
    against: int | None = None,
    wrong: FilePath | None = None,
    int8: bool = False,
    **reading: Unpack[ReadOptions],
) -> Assessment:
    """Score the model on `source`. The rows that it got wrong go to the file `wrong`, ready to correct and learn."""
    require_own_names([wrong], file_of(source))
    with open_output(wrong, columns=_COLUMNS) if wrong else nullcontext() as sheet:
        (table := read(source, **reading)).labelled()
        for remark in table.remarks():
            log.warning("%s", remark)
        score = opened(model).evaluate(table, domain, int8=int8, against=against)
        if sheet:
            sheet.write_all(_wrong_rows(score))
    if sheet:
        others = ", and after them the others of their texts," * (sheet.count > len(score.wrong))
        log.info(
            f"Wrote the {len(score.wrong):,} wrong rows{others} to {wrong}. Correct their labels for `learn --update`."
        )
    return score


def _wrong_rows(score: Assessment) -> Iterator[dict[str, Any]]:
    """A text's opinions are learned as all that it has, so a wrong one brings the others along, at the end."""
    wrong = score.wrong
    texts = {each.example.text for each in wrong if each.example.opinion}
    for each in [*wrong, *(each for each in score.verdicts if each.is_right and each.example.text in texts)]:
        cells = {name: cell for name, cell in asdict(each.example).items() if cell is not None}
        if each.example.aspect == each.example.category and each.example.start is None:
            cells["aspect"] = None  # The category only stands in for it, and must not be read back as a term.
        said = {"suggested": each.answer, "confidence": each.confidence, "domain": each.domain}
        yield cells | said | {"line": each.line, "was": each.example.label}
