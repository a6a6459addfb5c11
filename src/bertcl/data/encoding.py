"""Tell a file's text encoding from its bytes."""

import codecs
import io
import re
from itertools import chain, islice
from typing import IO

from charset_normalizer import from_bytes

from bertcl.errors import DataError

# Offered every code page, charset-normalizer takes a few accented words of Windows-1252 for Czech or Polish.
_USUAL = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{6}")
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf|UTF)([\w-]+)""")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def detect_encoding(file: IO[bytes]) -> str:
    declared, sample = _XML_DECLARATION.match(file.read(200)), _sample(file)
    if declared and sample:
        return declared[1].decode()
    # Markup such as `$T$` counts as mess, so the default threshold would refuse annotated files.
    best = from_bytes(sample, cp_isolation=None if _OTHER_SCRIPT.search(sample) else _USUAL, threshold=2.0).best()
    if best is None:
        raise DataError("its text encoding cannot be told. Save it as UTF-8, or name its --encoding.")
    return codecs.lookup(best.encoding).name


def _sample(file: IO[bytes]) -> bytes:
    """The first lines that are not UTF-8 text. Only they tell encodings apart, and they may be far into the file."""
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-8", "surrogateescape", newline="")
    chunks = iter(lambda: text.read(1 << 18) + text.readline(1 << 18), "")
    telling = (chunk for chunk in chunks if "\0" in chunk or (not chunk.isascii() and _NOT_UTF8.search(chunk)))
    lines = chain.from_iterable(io.StringIO(chunk, newline="") for chunk in telling)
    odd = (line for line in lines if _NOT_UTF8.search(line) or 4 * line.count("\0") > len(line))
    sample = "".join(islice(odd, 200)).encode("utf-8", "surrogateescape")
    text.detach()
    return sample + bytes(-len(sample) % 4 if 0 in sample else 0)  # UTF-16 and UTF-32 are cut inside a line break
