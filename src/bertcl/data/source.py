"""Open a path or standard input as bytes that can be read twice, and as text in bounded lines."""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from bertcl.data import limits
from bertcl.data.encoding import detect_encoding
from bertcl.data.record import Reading
from bertcl.errors import DataError
from bertcl.paths import expanded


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
        reading.encoding = encoding = given or detect_encoding(file)
        if not given and encoding != "utf-8":
            reading.notes.append(
                f"The file is not UTF-8, and was read as {encoding}. If its letters look wrong, name its --encoding."
            )
        try:
            self._text = io.TextIOWrapper(file, encoding, newline="")
        except (LookupError, ValueError):
            raise DataError(f"there is no encoding {encoding!r}. Try utf-8, utf-16, cp1252 or gb18030.") from None
        self.head = next(self.chunks(), "")

    def close(self) -> None:
        self._text.close()

    def chunks(self) -> Iterator[str]:
        self._text.seek(0)
        yield self._text.read(1 << 18).lstrip("\ufeff")
        while chunk := self._text.read(1 << 18):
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
