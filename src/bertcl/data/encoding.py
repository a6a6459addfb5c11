"""Tell a file's text encoding from its bytes."""

import codecs
import re
from typing import IO

from bertcl.errors import DataError

_CHUNK = 1 << 18
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,80}encoding=["'](?!utf|UTF)([\w-]+)""")
STRAY_BYTES = "bertcl-windows-1252"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """A few bytes that are not UTF-8, in a file that is, were pasted in on Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_windows)


def detect_encoding(file: IO[bytes]) -> tuple[str, bool]:
    """The encoding, and whether it is certain rather than a guess that the user should hear of."""
    head = file.read(_CHUNK)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, True
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if even + odd > max(3, len(head) // 100):
        if min(even, odd) > max(even, odd) // 4:
            raise DataError("this is not text, a workbook or a Parquet file. If it is text, pass its --encoding.")
        return ("utf-16-le" if odd > even else "utf-16-be"), True
    file.seek(0)
    sample = _first_lines_outside_utf8(file)
    if not sample:
        return "utf-8", True
    if (declared := _DECLARED.match(head)) and is_encoding(name := declared[1].decode()):
        return name, True
    return _guess(sample), False


def is_encoding(name: str) -> bool:
    try:
        return bool("a".encode(name))
    except (LookupError, ValueError):
        return False


def _first_lines_outside_utf8(file: IO[bytes]) -> bytes:
    """The lines that are not ASCII, from the first block that is not UTF-8. It may be far into the file."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    while True:
        block = file.read(_CHUNK) + file.readline(_CHUNK)
        try:
            decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            return b"\n".join(line for line in error.object.splitlines() if not line.isascii())
        if not block:
            return b""


def _guess(sample: bytes) -> str:
    # charset-normalizer needs more than the two or three accented words of a typical table to tell Windows-1252 from
    # its neighbours, so the likeliest encodings are tested first.
    as_utf8 = sample.decode("utf-8", "replace")
    if len(re.findall("[^\x00-\x7f\ufffd]", as_utf8)) >= 2 * as_utf8.count("\ufffd"):
        return "utf-8"
    if _is_gb18030(sample):
        return "gb18030"
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(run for run in runs if run > 3) <= sum(runs) / 5:
        return "cp1252"

    from charset_normalizer import from_bytes

    if best := from_bytes(sample).best():
        return best.encoding
    raise DataError("its text encoding cannot be told. Save it as UTF-8, or name the encoding with --encoding.")


def _is_gb18030(sample: bytes) -> bool:
    """Western text often decodes as GB18030 too, but into rare characters that stand alone inside Latin words."""
    try:
        text = codecs.getincrementaldecoder("gb18030")().decode(sample + b"\n")
    except UnicodeDecodeError:
        return False
    characters = re.findall("[^\x00-\x7f]", text)
    rare = sum(not c.encode("gb2312", "ignore") and len(c.encode("gb18030")) == 2 for c in characters)
    inside_words = len(re.findall("[A-Za-z][\u4e00-\u9fff](?![\u4e00-\u9fff])", text))
    # Korean's EUC-KR decodes into common characters as well, but only into those of the first half of the table.
    leads = [character.encode("gb18030")[0] for character in set(characters) if character >= "\u4e00"]
    if len(leads) >= 12 and max(leads) <= 0xC8:
        return False
    return bool(characters) and rare + inside_words <= len(characters) / 4
