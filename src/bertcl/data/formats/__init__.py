"""Tell a file's format from its content, and hand it to that format's reader."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO

from bertcl.data.formats import delimited, huliu, jsonfile, parquet, placeholder, semeval, tuples, workbook
from bertcl.data.record import Reading, Record
from bertcl.data.source import Text, open_bytes
from bertcl.errors import DataError

_BINARY: dict[str, Callable[[IO[bytes], Reading], Iterator[Record]]] = {
    "xlsx": workbook.records,
    "parquet": parquet.records,
}
_TEXT: dict[str, Callable[[Text, Reading], Iterator[Record]]] = {
    "csv": delimited.records,
    "json": jsonfile.records,
    "semeval": semeval.records,
    "hu-liu": huliu.records,
    "placeholder": placeholder.records,
    "tuples": tuples.records,
    "lines": delimited.plain_lines,
}
FORMATS = (*_TEXT, *_BINARY)
ANNOTATED = ("semeval", "hu-liu", "placeholder", "tuples", "bio")  # sentences with their annotations, not rows

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet"}
_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_CONTROLS = re.compile("[\0-\b]")
_JSON = re.compile(r'\{\s*["}]|\[\s*(?:[{\["\]]|null|\d+\s*,)')
_XML = re.compile(r"<(?:\?xml|!--|!DOCTYPE|sentences?\b|Reviews?\b|\w+>\s*<)", re.IGNORECASE)


def file_records(path: str, reading: Reading) -> Iterator[Record]:
    """The records of a file. Readers word their errors to follow the file's name, which is put before them here."""
    reading.name = "standard input" if path == "-" else path
    try:
        with open_bytes(path) as file:
            yield from _records(file, reading)
    except DataError as error:
        raise DataError(f"{reading.name}: {error}") from error
    except UnicodeError as error:
        raise DataError(
            f"{reading.name}: this is not valid {reading.encoding} text. Save it as UTF-8, or name its --encoding."
        ) from error
    except OSError as error:
        raise DataError(f"Cannot read {reading.name}: {error.strerror or error}.") from error


def _records(file: IO[bytes], reading: Reading) -> Iterator[Record]:
    signature = file.read(8)
    file.seek(0)
    if signature.startswith(_COMPRESSED):
        raise DataError("this file is compressed. Unpack it first.")
    name = reading.options.get("format") or _SIGNATURES.get(signature[:4])
    if name and name not in FORMATS:
        raise DataError(f"there is no format {name!r}. --format takes one of {', '.join(FORMATS)}.")
    if name in _BINARY:
        reading.format = name
        yield from _BINARY[name](file, reading)
        return
    with closing(Text(file, reading)) as text:
        if not any(chunk.strip() for chunk in text.chunks()):
            raise DataError("the file is empty.")
        if len(_CONTROLS.findall(text.head[:4000])) > 3 + len(text.head[:4000]) // 100:
            raise DataError("this is not text, a workbook or a Parquet file. If it is text, name its --encoding.")
        reading.format = name or _text_format(text.head.lstrip(), reading.name)
        yield from _TEXT[reading.format](text, reading)


def _text_format(head: str, name: str) -> str:
    lines = [line for line in re.split("[\r\n]+", head, maxsplit=200)[:200] if line.strip()]
    if _XML.match(head):
        return "semeval"
    if tuples.recognises(lines):
        return "tuples"
    if _JSON.match(head):
        return "json"
    if placeholder.recognises(lines):
        return "placeholder"
    if huliu.recognises(lines):
        return "hu-liu"
    # JSON under a comment or a code fence: its own reader says best what is wrong with it.
    return "json" if name.lower().endswith((".json", ".jsonl")) and "{" in head else "csv"
