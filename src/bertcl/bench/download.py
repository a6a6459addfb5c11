"""Fetching the benchmarks' data from its authors' repositories. Some state no licence, so none is shipped here."""

import hashlib
import os
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from bertcl.core.errors import DataError
from bertcl.core.results import OnProgress
from bertcl.output.files import atomic

HOST = "https://raw.githubusercontent.com"
SOURCE = f"{HOST}/ZixuanKe/LifelongSentClass/d02aae98f2111bb72d3f18f6a568d166d64e7ad7"
ORDERS = "asc_random"  # The authors' file with an order of the domains on each line.
ORDER_COUNT = 5  # The paper uses only the first lines of it.

_ORDERS_SUM = "c175908255b4e6527cded282a480ba898d5c6b9e2b4f0f5b9dc01c7a39ce06bb"
_LARGEST_FILE = 50_000_000  # Bytes, so that a wrong answer cannot fill the memory.

Listing = Mapping[str, tuple[str, str]]
"""The SHA-256 sum of each file, and its place at the source."""


def listing(suite: str) -> Listing:
    """A line has the sum, the name, and the place if that is not the name."""
    lines = Path(__file__).with_name(f"{suite}.sha256").read_text(encoding="ascii").splitlines()
    return {words[1]: (words[0], words[-1]) for words in map(str.split, lines)}


def fetch(suite: str, progress: OnProgress | None = None) -> Path:
    """The folder with the data of asc19 or the stream."""
    folder = Path(os.environ.get("BERTCL_CACHE") or Path.home() / ".cache" / "bertcl") / suite
    if suite == "asc19":
        return download(folder, SOURCE, {ORDERS: (_ORDERS_SUM, ORDERS), **listing(suite)}, progress)
    return download(folder, HOST, listing(suite), progress)


def download(folder: Path, source: str, files: Listing, progress: OnProgress | None = None) -> Path:
    """Fetch each file that is missing or does not have its SHA-256 sum."""
    for done, (name, (expected, place)) in enumerate(files.items(), 1):
        path, url = folder / name, f"{source}/{place}"
        if path.is_file() and _digest(name, path.read_bytes()) == expected:
            continue
        try:
            with urlopen(url, timeout=30) as response:
                content = response.read(_LARGEST_FILE)
        except (OSError, HTTPException) as error:
            raise DataError(
                f"{url} could not be downloaded: {error}. Check your connection, or give a copy with --data."
            ) from error
        if _digest(name, content) != expected:
            raise DataError(f"{url} does not have the expected SHA-256 sum. Try again, or use --data.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as partial:
            partial.write_bytes(content)
        if progress:
            progress("download", done, len(files))
    return folder


def _digest(name: str, content: bytes) -> str:
    if name == ORDERS:  # Only the names on the lines that are used are checked.
        content = b" ".join(b" ".join(content.splitlines()[:ORDER_COUNT]).split())
    return hashlib.sha256(content).hexdigest()
