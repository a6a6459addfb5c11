"""Tell a file's format from its content, and hand it to that format's reader."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import IO

from bertcl.core.errors import DataError
from bertcl.data.formats import brat, delimited, huliu, jsonfile, marked, parquet, semeval, tagged, tuples, workbook
from bertcl.data.record import Reading, Record
from bertcl.data.source import Text, open_bytes

# Texts with their annotations: how each format is known from its first lines, in this order, and its reader.
_ANNOTATED: dict[str, tuple[Callable[[Sequence[str]], bool], Callable[[Text, Reading], Iterator[Record]]]] = {
    "tuples": (tuples.recognises, tuples.records),
    "word-tags": (tagged.is_word_tags, tagged.word_tag_records),
    "inline": (marked.is_inline, marked.inline_records),
    "placeholder": (marked.is_placeholder, marked.placeholder_records),
    "hu-liu": (huliu.recognises, huliu.records),
    "acos": (tuples.is_acos, tuples.acos_records),
    "brat": (brat.recognises, brat.records),
    "conll": (tagged.is_conll, tagged.conll_records),
}
_TEXT: dict[str, Callable[[Text, Reading], Iterator[Record]]] = {
    "csv": delimited.records,
    "json": jsonfile.records,
    "lines": delimited.plain_lines,
    "semeval": semeval.records,
} | {name: reader for name, (_, reader) in _ANNOTATED.items()}
FORMATS = (*_TEXT, "xlsx", "parquet")

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet"}
_REFUSED = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "this file is compressed. Unpack it first.",
    (b"%PDF-",): "this is a PDF. Copy its reviews into a spreadsheet, or a text file with one on each line.",
    (b"{\\rtf",): "this is rich text (RTF). Save it as plain text, with one review on each line.",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "this is a picture, and not a table or a text.",
}
_CONTROLS = re.compile("[\0-\b]")
_FIELDS = re.compile(r"[^#,;|\t]####[^#,;|\t]")  # A spreadsheet fills a cell that is too narrow with # as well.
_JSON = re.compile(r'\{\s*["}]|\[\s*(?:[{\["\]]|null|\d+\s*,)')
_XML = re.compile(r"<(?:\?xml|!--|!DOCTYPE|sentences?\b|Reviews?\b|\w+>\s*<)", re.IGNORECASE)


def file_records(path: str, reading: Reading) -> Iterator[Record]:
    """The records of a file. Readers word their errors to follow the file's name, which is put before them here."""
    reading.name = "standard input" if path == "-" else path
    try:
        with open_bytes(path) as file:
            yield from _records(file, reading)
    except DataError as error:
        named = DataError(f"{reading.name}: {error}")
        named.columns = tuple(reading.names)
        raise named from error
    except UnicodeError as error:
        raise DataError(
            f"{reading.name}: its text is damaged, or is in two encodings. Name the main one, as in --encoding utf-8 "
            "or --encoding cp1252. A byte that does not fit then costs one character."
        ) from error
    except OSError as error:
        raise DataError(f"Cannot read {reading.name}: {error.strerror or error}.") from error


def _records(file: IO[bytes], reading: Reading) -> Iterator[Record]:
    signature = file.read(8)
    file.seek(0)
    for starts, cause in _REFUSED.items():
        if signature.startswith(starts):
            raise DataError(cause)
    name = reading.options.get("format") or _SIGNATURES.get(signature[:4])
    if name and name not in FORMATS:
        raise DataError(f"there is no format {name!r}. --format takes one of {', '.join(FORMATS)}.")
    if name in ("xlsx", "parquet"):
        reading.format = name
        yield from (workbook if name == "xlsx" else parquet).records(file, reading)
        return
    with closing(Text(file, reading)) as text:
        if not any(chunk.strip() for chunk in text.chunks()):
            raise DataError("the file is empty.")
        if len(_CONTROLS.findall(text.head[:4000])) > 3 + len(text.head[:4000]) // 100:
            raise DataError("this is not text, a workbook or a Parquet file. If it is text, name its --encoding.")
        reading.format = name or _text_format(text.head.lstrip(), reading.name)
        reading.is_annotated = reading.format in (*_ANNOTATED, "semeval")
        yield from _TEXT[reading.format](text, reading)


def _text_format(head: str, name: str) -> str:
    lines = [line for line in re.split("[\r\n]+", head, maxsplit=200)[:200] if line.strip()]
    if _XML.match(head):
        return "semeval"
    found = next((kind for kind, (recognises, _) in _ANNOTATED.items() if recognises(lines)), None)
    if _JSON.match(head) and found != "tuples":  # A sentence may start with a bracket.
        return "json"
    if found:
        return found
    if sum(bool(_FIELDS.search(line)) for line in lines) > len(lines) / 2:
        raise DataError("what follows its #### is neither a list of tuples nor words with tags, such as lens=T-POS.")
    # JSON under a comment or a code fence: its own reader says best what is wrong with it.
    return "json" if name.lower().endswith((".json", ".jsonl")) and "{" in head else "csv"
