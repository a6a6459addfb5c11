"""brat's standoff files: the marks are in `name.ann`, and their text is in `name.txt`."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bertcl.core.errors import DataError
from bertcl.data import limits
from bertcl.data.marks import Link, Mark, marked_opinions
from bertcl.data.record import Reading, Record
from bertcl.data.source import Text
from bertcl.data.spans import squeeze

_MARK = re.compile(r"(T\d+)\s+(\S+)\s(\d{1,9})\s(?:\d+;\d+\s)*(\d{1,9})\s+(.*)")
_ATTRIBUTE = re.compile(r"[AM]\d+\s+(\S+)\s(T\d+)(?:\s(\S+))?")
_RELATION = re.compile(r"R\d+\s+(\S+)\s\w+:(T\d+)\s\w+:(T\d+)")


def recognises(lines: Sequence[str]) -> bool:
    return any(map(_MARK.match, lines)) and all(re.match(r"[TAMREN#]\d+\s|\*\s", line) for line in lines[:-1])


def records(text: Text, reading: Reading) -> Iterator[Record]:
    """A record for each line of the text."""
    marks, links = _annotations(_whole(text))
    document = _document(reading)
    if not _fit(marks, document):  # A copy to or from Windows changes the line breaks, and not the offsets.
        unix = re.sub("\r\n?", "\n", document)
        document = next((each for each in (unix, unix.replace("\n", "\r\n")) if _fit(marks, each)), document)
    lines = list(re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", document))
    starts = [line.start() for line in lines]
    by_line: dict[int, list[Mark]] = {}
    for mark in marks:
        start, end = mark.start or 0, mark.end or 0
        if end > len(document):
            raise DataError(f"{mark.id} lies past the end of its text. Check that the .txt is the one that was marked.")
        index = bisect_right(starts, start) - 1
        by_line.setdefault(index, []).append(replace(mark, start=start - starts[index], end=end - starts[index]))
    for index, line in enumerate(lines):
        if sentence := line[0].rstrip():
            here = by_line.get(index, [])
            ids = {mark.id for mark in here}
            own = [link for mark in here for link in links.get(mark.id, ()) if link.other in ids]
            yield Record(index + 1, sentence, marked_opinions(sentence, here, own))


def _annotations(content: str) -> tuple[list[Mark], dict[str, list[Link]]]:
    lines = [line.strip() for line in re.split("[\r\n]", content)]
    marks, links = {}, dict[str, list[Link]]()
    for line in lines:
        if found := _MARK.match(line):
            words = "" if re.match(r"[^\t]*\t[^\t]*;", line) else found[5]  # A broken span quotes only its pieces.
            marks[found[1]] = Mark(int(found[3]), int(found[4]), [found[2]], words, found[1])
        elif line.startswith("T"):
            raise DataError(f"{line[:40]!r} is not a span such as 'T1 Positive 4 8 lens'. Export the file again.")
    for line in lines:
        if (found := _ATTRIBUTE.match(line)) and found[2] in marks:
            marks[found[2]].tags.append(found[3] or found[1])
        elif found := _RELATION.match(line):
            links.setdefault(found[2], []).append(Link(found[2], found[3], found[1]))
    return sorted(marks.values(), key=lambda mark: mark.start or 0), links


def _document(reading: Reading) -> str:
    path = Path(reading.name).with_suffix(".txt")
    if not path.is_file() or path == Path(reading.name):
        raise DataError("brat keeps the text in a .txt file with the same name as the .ann. Put the two in one folder.")
    with path.open("rb") as file, closing(Text(file, reading)) as text:
        return _whole(text)


def _whole(text: Text) -> str:
    if sum(map(len, text.chunks())) > limits.LINE:
        raise DataError(f"a brat document is longer than the limit of {limits.LINE:,} characters. Split it.")
    return "".join(text.chunks())


def _fit(marks: Sequence[Mark], document: str) -> bool:
    return all(squeeze(document[mark.start : mark.end]) == squeeze(mark.words) for mark in marks if mark.words)
