"""Fetching the paper's 19 tasks from its authors' repository. They state no licence, so they are not shipped here."""

import hashlib
import os
from collections.abc import Callable, Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from bertcl.errors import DataError
from bertcl.output.files import replacing
from bertcl.output.results import OnProgress

SOURCE = "https://raw.githubusercontent.com/ZixuanKe/LifelongSentClass/d02aae98f2111bb72d3f18f6a568d166d64e7ad7"
ORDERS, ORDER_COUNT = "asc_random", 5

_ORDERS_SUM = "c175908255b4e6527cded282a480ba898d5c6b9e2b4f0f5b9dc01c7a39ce06bb"
_LARGEST_FILE = 50_000_000


def checksums() -> dict[str, str]:
    lines = Path(__file__).with_name("asc19.sha256").read_text(encoding="ascii").splitlines()
    return {ORDERS: _ORDERS_SUM} | {name: digest for digest, name in map(str.split, lines)}


def cache_folder() -> Path:
    return Path(os.environ.get("BERTCL_CACHE") or Path.home() / ".cache" / "bertcl") / "asc19"


def download(folder: Path, source: str, sums: Mapping[str, str], progress: OnProgress | None = None) -> Path:
    """Fetch each file that is missing or does not have its SHA-256 sum."""
    for done, (name, expected) in enumerate(sums.items(), 1):
        path, digest = folder / name, _digest_of(name)
        if path.is_file() and digest(path.read_bytes()) == expected:
            continue
        try:
            with urlopen(f"{source}/{name}", timeout=30) as response:
                content = response.read(_LARGEST_FILE)
        except (OSError, HTTPException) as error:
            raise DataError(
                f"{source}/{name} could not be downloaded: {error}. Check your connection, or give a copy with --data."
            ) from error
        if digest(content) != expected:
            raise DataError(f"{source}/{name} does not have the expected SHA-256 sum. Try again, or use --data.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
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
