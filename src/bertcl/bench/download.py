"""Fetching the benchmarks' data from its authors' repositories. Some state no licence, so none is shipped here."""

import hashlib
import os
from collections.abc import Callable, Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from bertcl.core.errors import DataError
from bertcl.core.results import OnProgress
from bertcl.output.files import atomic

HOST = "https://raw.githubusercontent.com"
SOURCE = f"{HOST}/ZixuanKe/LifelongSentClass/d02aae98f2111bb72d3f18f6a568d166d64e7ad7"
ORDERS, ORDER_COUNT = "asc_random", 5

_ORDERS_SUM = "c175908255b4e6527cded282a480ba898d5c6b9e2b4f0f5b9dc01c7a39ce06bb"
_LARGEST_FILE = 50_000_000


def checksums() -> dict[str, str]:
    lines = Path(__file__).with_name("asc19.sha256").read_text(encoding="ascii").splitlines()
    return {ORDERS: _ORDERS_SUM} | {name: digest for digest, name in map(str.split, lines)}


def stream_files() -> dict[str, tuple[str, str]]:
    """The SHA-256 sum of each file that the stream is cut from, and its place on the host."""
    lines = Path(__file__).with_name("stream.sha256").read_text(encoding="ascii").splitlines()
    return {name: (digest, place) for digest, name, place in map(str.split, lines)}


def fetch(suite: str, progress: OnProgress | None = None) -> Path:
    """The folder with the data of asc19 or the stream."""
    if suite == "asc19":
        return download(cache_folder(), SOURCE, checksums(), progress)
    sums, places = ({name: facts[n] for name, facts in stream_files().items()} for n in (0, 1))
    return download(cache_folder(suite), HOST, sums, progress, places)


def cache_folder(suite: str = "asc19") -> Path:
    return Path(os.environ.get("BERTCL_CACHE") or Path.home() / ".cache" / "bertcl") / suite


def download(
    folder: Path,
    source: str,
    sums: Mapping[str, str],
    progress: OnProgress | None = None,
    places: Mapping[str, str] | None = None,
) -> Path:
    """Fetch each file that is missing or does not have its SHA-256 sum. `places` are their paths at the source."""
    for done, (name, expected) in enumerate(sums.items(), 1):
        path, digest, url = folder / name, _digest_of(name), f"{source}/{places[name] if places else name}"
        if path.is_file() and digest(path.read_bytes()) == expected:
            continue
        try:
            with urlopen(url, timeout=30) as response:
                content = response.read(_LARGEST_FILE)
        except (OSError, HTTPException) as error:
            raise DataError(
                f"{url} could not be downloaded: {error}. Check your connection, or give a copy with --data."
            ) from error
        if digest(content) != expected:
            raise DataError(f"{url} does not have the expected SHA-256 sum. Try again, or use --data.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as partial:
            partial.write_bytes(content)
        if progress:
            progress("download", done, len(sums))
    return folder


def _digest_of(name: str) -> Callable[[bytes], str]:
    if name == ORDERS:  # The paper uses the first lines of this file, so only their names are checked.
        return lambda content: _sha256(b" ".join(b" ".join(content.splitlines()[:ORDER_COUNT]).split()))
    return _sha256


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
