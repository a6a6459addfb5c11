"""A session from the names of a model's folder and of a file."""

from contextlib import closing
from pathlib import Path
from typing import Unpack
from urllib.parse import quote

from bertcl.core.errors import DataError, log
from bertcl.core.paths import expanded
from bertcl.core.review import Review
from bertcl.data import ReadOptions, stream_texts
from bertcl.data.spans import squeeze
from bertcl.model import Model
from bertcl.output.files import FilePath
from bertcl.pipelines.labelling.decisions import Decisions
from bertcl.pipelines.labelling.owner import OWNER
from bertcl.pipelines.labelling.rounds import read_rounds
from bertcl.pipelines.labelling.session import Labelling
from bertcl.pipelines.models import open_or_create
from bertcl.pipelines.runner import Spool


def label_file(
    model: FilePath,
    file: FilePath,
    domain: str,
    *,
    out: FilePath | None = None,
    private: bool = False,
    device: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Labelling:
    """Begin or go on labelling `file`. The model is made if there is none, and `out` is beside the file by default."""
    (rows := Spool[Review]()).read(stream_texts, file, reading)
    reviews = [row.text for row in rows if not row.error]
    if len(reviews) < rows.count:
        log.info(f"{rows.count - len(reviews):,} of the {rows.count:,} rows hold no review, and are left out.")
    name = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in domain)
    with open_or_create(model, device=device) as opened:
        if not out:
            out = expanded(file).parent / f"{name}-labels"
            if out.is_dir() and not (out / OWNER).exists():
                _require_same_reviews(out, opened, domain, reviews)
        return Labelling(opened, reviews, domain, out, private=private)


def _require_same_reviews(folder: Path, model: Model, domain: str, reviews: list[str]) -> None:
    """A folder that names no model is taken up unasked only if it is of these reviews, or has taught this model."""
    with closing(Decisions(folder)) as decisions:
        decided = {squeeze(decision.text) for decision in decisions}
    rounds, changes = read_rounds(folder), (f"learn {domain}", f"update {domain}")
    taught = {each.number for each in model.history() if each.change in changes}
    if 2 * len(decided - set(map(squeeze, reviews))) > len(decided) and not (rounds and rounds[-1].revision in taught):
        raise DataError(
            f"{folder} holds labels of other reviews, and does not say which model they are for. If they are for "
            f'this one, give --out "{folder}" once. If not, name a new folder with --out.'
        )
