"""Fetching the benchmarks' data from its authors' repositories. Some state no licence, so none is shipped here."""

import hashlib
import re
from collections.abc import Mapping
from http.client import HTTPException
from itertools import product
from pathlib import Path
from urllib.request import urlopen

from bertcl.core.errors import DataError
from bertcl.core.paths import cache_folder
from bertcl.core.results import OnProgress
from bertcl.output.files import atomic

HOST = "https://raw.githubusercontent.com"
SOURCE = f"{HOST}/ZixuanKe/LifelongSentClass/d02aae98f2111bb72d3f18f6a568d166d64e7ad7"
ORDERS = "asc_random"  # The authors' file with an order of the domains on each line.
ORDER_COUNT = 5  # The paper uses only the first lines of it.
CHECKSUMS = {
    ORDERS: "6fe0677b64e829d3b0d624c3696797eb10e9e1b67ca11374ce45d0f5af5ee4b4",
    "asc19": "347e1a8b98577a698b73a9b292dcc62e5330a804d6ecea5f8da25a4046e21179",
    "stream": "1d690d8b0029cd666568c5e5c3d9087cb8e4bd842e9ca7a38e11f04fd101d3f1",
}

_LARGEST_FILE = 50_000_000  # Bytes, so that a wrong answer cannot fill the memory.


def fetch(suite: str, progress: OnProgress | None = None) -> Path:
    """The folder with the data of asc19 or the stream."""
    folder = cache_folder() / suite
    if suite == "stream":
        return download(folder, HOST, stream_sources(), CHECKSUMS[suite], progress)
    orders = read_orders(download(folder, SOURCE, {ORDERS: ORDERS}, CHECKSUMS[ORDERS]))
    files = product(orders[0], ("asc", "ae"), ("train", "dev", "test"))
    names = (f"{authors_folder(domain, task)}/{split}.json" for domain, task, split in files)
    return download(folder, SOURCE, {name: name for name in names}, CHECKSUMS[suite], progress)


def download(
    folder: Path, source: str, places: Mapping[str, str], expected: str, progress: OnProgress | None = None
) -> Path:
    """Fetch each missing file from its place at the source, and all of them again if their checksum is wrong."""
    for names in [name for name in places if not (folder / name).is_file()], list(places):
        for done, name in enumerate(names, 1):
            _save(f"{source}/{places[name]}", folder / name)
            if progress:
                progress("download", done, len(names))
        if checksum(folder, places) == expected:
            return folder
    raise DataError(f"The files of {source} do not have the expected SHA-256 sum. Try again, or use --data.")


def checksum(folder: Path, names: Mapping[str, str]) -> str:
    """The SHA-256 sum of the files' own sums, in the order of their names."""
    sums = (_digest(name, (folder / name).read_bytes()) for name in sorted(names))
    return hashlib.sha256("".join(sums).encode()).hexdigest()


def stream_sources() -> dict[str, str]:
    return dict(map(str.split, Path(__file__).with_name("stream.tsv").read_text(encoding="ascii").splitlines()))


def read_orders(folder: Path) -> list[list[str]]:
    lines = (folder / ORDERS).read_text(encoding="utf-8-sig", errors="replace").strip().splitlines()[:ORDER_COUNT]
    return [line.split() for line in lines if line.strip()]


def authors_folder(name: str, task: str) -> str:
    """Bing9domains_ipod is dat/Bing9Domains/asc/ipod, and XuSemEval14_rest is dat/XuSemEval/asc/14/rest."""
    group, _, domain = name.partition("_")
    if year := re.fullmatch(r"XuSemEval(\d+)", group):
        return f"dat/XuSemEval/{task}/{year[1]}/{domain}"
    return f"dat/{group.replace('domains', 'Domains')}/{task}/{domain}"


def _save(url: str, path: Path) -> None:
    try:
        with urlopen(url, timeout=30) as response:
            content = response.read(_LARGEST_FILE)
    except (OSError, HTTPException) as error:
        raise DataError(
            f"{url} could not be downloaded: {error}. Check your connection, or give a copy with --data."
        ) from error
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as partial:
        partial.write_bytes(content)


def _digest(name: str, content: bytes) -> str:
    if name == ORDERS:  # Only the names on the lines that are used are checked.
        content = b" ".join(b" ".join(content.splitlines()[:ORDER_COUNT]).split())
    return hashlib.sha256(content).hexdigest()
