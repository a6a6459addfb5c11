"""Hu & Liu's annotated reviews: `lens[+2], size[-1][u]##The sentence.`"""

import re
from collections.abc import Iterator, Sequence

from bertcl.data.record import Annotation, Reading, Record
from bertcl.data.source import Text

# A score, with the slips that the published files have: a wrong or missing bracket, no strength, or no sign.
_SCORE = re.compile(r"[\[{] ?(?:([+-]) ?\d? ?[\]}]?|\d[\]}])|\(([+-])\d[)\]]|([+-])\d[\]}]")
_EXTRA_TAG = re.compile(r"[\[{][a-z]{1,2}[\]}]", re.IGNORECASE)  # [u], [p], [s], [cc], [cs], [v], [a]
_TAGGED = re.compile(r"^\s*##|[\]}][\s,]{0,9}##(?!##)")
_ONE_HASH = re.compile(r"(?:^|(?<=[\]}])) ?#")
_EDGES = ",;.[]{} \t\u00a0\u3000"
_POLARITY = {"+": "positive", "-": "negative"}


def recognises(lines: Sequence[str]) -> bool:
    sentences = [line for line in lines if not _is_heading(line)]
    return sum(bool(_TAGGED.search(line)) for line in sentences) > len(sentences) / 2


def records(text: Text, reading: Reading) -> Iterator[Record]:
    for number, line in text.filled_lines():
        if not _is_heading(line):
            tags, sentence = _split(line)
            yield Record(number, sentence.strip(), list(_opinions(tags)))


def _is_heading(line: str) -> bool:
    """The file's banner, or a review's title, which was not annotated."""
    return line.lstrip().startswith(("*", "[t]")) and "##" not in line and not _SCORE.search(line)


def _split(line: str) -> tuple[str, str]:
    tags, separator, sentence = line.partition("##")
    if separator:
        return tags, sentence
    if slip := _ONE_HASH.search(line):
        return line[: slip.start()], line[slip.end() :]
    end = max((score.end() for score in _SCORE.finditer(line)), default=0)
    while extra := _EXTRA_TAG.match(line, end):
        end = extra.end()
    return line[:end], line[end:]


def _opinions(tags: str) -> Iterator[Annotation]:
    tags, position = _EXTRA_TAG.sub("", tags), 0
    for score in _SCORE.finditer(tags):
        aspect, position = tags[position : score.start()].strip(_EDGES), score.end()
        sign = score[1] or score[2] or score[3]
        yield Annotation(aspect, _POLARITY[sign]) if sign else Annotation(aspect, problem="the score has no + or -")
    if rest := tags[position:].strip(_EDGES):
        yield Annotation(rest, problem="the aspect has no score")
