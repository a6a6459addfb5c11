"""A session from the names of a model's folder and of a file."""

from typing import Unpack
from urllib.parse import quote

from bertcl.data import ReadOptions, stream_texts
from bertcl.output.files import FilePath
from bertcl.paths import expanded
from bertcl.pipelines.labelling.session import Labelling
from bertcl.pipelines.models import open_or_create
from bertcl.pipelines.rows import log, open_rows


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
    rows = list(open_rows(stream_texts, file, reading)[0])
    reviews = [row.text for row in rows if row.example]
    if len(reviews) < len(rows):
        log.info(f"{len(rows) - len(reviews):,} of the {len(rows):,} rows hold no review, and are left out.")
    name = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in domain)
    with open_or_create(model, device=device) as opened:
        return Labelling(opened, reviews, domain, out or expanded(file).parent / f"{name}-labels", private=private)
