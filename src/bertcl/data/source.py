"""Open a path or standard input as bytes that can be read twice, and as text in bounded lines."""

import codecs
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from bertcl.core.errors import DataError
from bertcl.core.paths import expanded
from bertcl.data import limits
from bertcl.data.record import Reading

CHUNK = 1 << 18  # characters

# What spreadsheets and editors save. Offered rarer code pages too, the detector picks them for short files.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_CODE_PAGES = [f"cp{number}" for number in (874, 932, 949, *range(1250, 1259))]
_ENCODINGS = [*_UNICODE, *_CODE_PAGES, "gb18030", "big5", "euc-jp", "koi8-r", "mac-roman", "iso8859-2"]


@contextmanager
def open_bytes(name: str) -> Iterator[IO[bytes]]:
    """A seekable file. A pipe is copied to disk first, since its encoding and format have to be found."""
    if name != "-" and expanded(name).is_dir():
        raise DataError("this is a folder. Name one of the files in it.")
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if name == "-" else stack.enter_context(expanded(name).open("rb"))
        if name == "-" or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            file = copy
        yield file


class Text:
    """A file's characters. Each call of a method starts again from the top."""

    def __init__(self, file: IO[bytes], reading: Reading) -> None:
        given = reading.options.get("encoding")
        reading.encoding = encoding = given or _encoding(file.read())
        if not (given or encoding.startswith("utf")):
            reading.notes.append(
                f"If letters look wrong, name the --encoding of {reading.name}: it was read as {encoding}."
            )
        try:
            self._text = io.TextIOWrapper(file, encoding, "replace" if given else "strict", newline="")
        except (LookupError, ValueError):
            raise DataError(f"there is no encoding {encoding!r}. Try utf-8, utf-16, cp1252 or gb18030.") from None
        self.head = next(self.chunks(), "")

    def close(self) -> None:
        self._text.close()

    def chunks(self) -> Iterator[str]:
        self._text.seek(0)
        yield self._text.read(CHUNK).lstrip("\ufeff")
        while chunk := self._text.read(CHUNK):
            yield chunk

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its line break."""
        self._text.seek(0)
        for number, line in enumerate(iter(lambda: self._text.readline(limits.LINE + 1), ""), 1):
            if len(line) > limits.LINE:
                raise DataError(f"line {number} is longer than the limit of {limits.LINE:,} characters.")
            yield number, line.lstrip("\ufeff")  # joined files have a byte-order mark at each seam

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        return ((number, line.rstrip("\r\n")) for number, line in self.lines() if line.strip())


def _encoding(content: bytes) -> str:
    import chardet

    among = None if content.startswith(b"<?xml") else _ENCODINGS  # XML may declare any.
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=among, no_match_encoding=None)
    name = codecs.lookup(found["encoding"] or "ascii").name
    if name in ("ascii", "utf-8", "utf-8-sig"):
        return "utf-8"
    # Detectors take UTF-8 with a stray byte for a code page, and so English in GBK. That garbles each apostrophe.
    sound, bad = content.decode(errors="ignore"), content.decode(errors="replace").count("\ufffd")
    if not name.startswith("utf") and not bad:
        return "utf-8"
    if not name.startswith("utf") and ("’" in sound or len(sound) - len(sound.encode("ascii", "ignore")) >= bad):
        raise UnicodeError
    return "gb18030" if "¡¯" in content.decode(name, "ignore") else name
