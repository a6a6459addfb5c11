"""A session from the names of a model's folder and of a file."""

from pathlib import Path
from typing import Unpack
from urllib.parse import quote

from bertcl.data import ReadOptions, stream_texts
from bertcl.output.files import FilePath
from bertcl.pipelines.labelling.session import Labelling
from bertcl.pipelines.models import open_or_create
from bertcl.pipelines.rows import log, open_rows


def label_file(
    model: FilePath,
    file: FilePath,
    domain: str,
    *,
    out: FilePath | None = None,
    device: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Labelling:
    """Begin or go on labelling `file`. The model is made if there is none, and `out` is beside the file by default."""
    rows = list(open_rows(stream_texts, file, reading)[0])
    reviews = [row.text for row in rows if row.example]
    if len(reviews) < len(rows):
        log.info(f"{len(rows) - len(reviews):,} of the {len(rows):,} rows hold no review, and are left out.")
    name = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in domain)
    is_new = not Path(model, "bertcl.json").exists()
    with open_or_create(model, device=device) as opened:
        labelling = Labelling(opened, reviews, domain, out or Path(file).parent / f"{name}-labels")
    if is_new:
        log.info("There was no model in %s, so one was made. It starts from the ready model.", model)
    return labelling
