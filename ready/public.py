"""Reviews that people labelled: the train files of DMASTE, ROAST and MAMS."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bertcl.core.example import POLARITIES, Example
from bertcl.data import read
from bertcl.data.prose import sentences
from bertcl.data.spans import Span, locate, locate_opinion, locate_term
from bertcl.runtime.opinions import ASPECT, OPINION
from ready.clauses import clause
from ready.reviews import Mark, Review, Stretch, surely, whole

_HARMLESS = ("plain", "request")
_WISH = re.compile(r"\b(wish\w*|would|should|could|needs?|hope\w*|if)\b", re.IGNORECASE)


def dmaste(data: Path) -> Iterator[Review]:
    """Its spans are the ones that the model learns to find. Its labellers seldom mark events."""
    for text, rows in _by_text(sorted(data.glob("dmaste/*/train.txt"))):
        found = [(span, locate_term(row), str(row.label)) for row in rows if (span := locate_opinion(row))]
        marks = aspect_marks([(aspect, surely(label)) for _, aspect, label in found])
        for number, (span, aspect, label) in enumerate(found):
            words = clause(text, span, aspect, [each for each, _, _ in found])
            traits = _HARMLESS if label != "positive" and _WISH.search(words) else ("plain",)
            meaning = [words] if label != "positive" or number == 1 else []  # Praise is plentiful.
            marks.append(Mark(span, OPINION, 1, aspect, True, surely(label), traits, meaning))
        yield whole(text, *marks, marked="but for events")


def roast(data: Path) -> Iterator[Review]:
    """It counts "good flavor" as one opinion, so it says only where a complaint must be found, and not its words."""
    for text, rows in _by_text(sorted(data.glob("roast/*/train.txt"))):
        found = [(span, row) for row in rows if (span := locate_opinion(row))]
        near = [(_near(text, span, locate_term(row)), surely(str(row.label))) for span, row in found]
        marks = [Mark(each.span, polarity=each.polarity) for each in aspect_marks(near)]
        opinions = {span: str(row.label) for span, row in found}
        marks += [Mark(span, OPINION, polarity=surely(label), traits=_HARMLESS) for span, label in opinions.items()]
        complaints = [Stretch(span, holds=[label]) for span, label in opinions.items() if label == "negative"]
        yield Review(text, marks, [Stretch((0, len(text)), "loosely"), *complaints])


def mams(data: Path) -> Iterator[Review]:
    for text, rows in _by_text([data / "mams" / "train.xml"]):
        yield Review(text, [Mark(span, polarity=surely(str(row.label))) for row in rows if (span := locate(row))])


def named(data: Path) -> Iterator[Review]:
    """ROAST's sentences, each with a category to judge it by, or an aspect that it leaves out."""
    chance = random.Random(0)
    for text, rows in _by_text(sorted(data.glob("roast/*/train.txt"))):
        for row in rows:
            if (span := locate_opinion(row)) and row.category:
                names = [row.category, *(word for word in row.category.split() if word != "general"), row.aspect]
                mark = Mark((0, 0), polarity=surely(str(row.label)))
                yield Review(text[slice(*_sentence(text, span))], [mark], named=chance.choice(names))


def aspect_marks(judged: Sequence[tuple[Span | None, Sequence[float]]]) -> list[Mark]:
    """An aspect has the mean polarity of its opinions."""
    polarities = defaultdict(list)
    for aspect, polarity in judged:
        polarities[aspect].append(polarity)
    return [
        Mark(aspect, ASPECT, polarity=[sum(column) / len(its) for column in zip(*its, strict=True)])
        for aspect, its in polarities.items()
        if aspect
    ]


def _by_text(paths: Sequence[Path]) -> Iterator[tuple[str, list[Example]]]:
    rows = defaultdict(list)
    for row in (row for path in paths for row in read(path) if row.label in POLARITIES):
        rows[row.text].append(row)
    return iter(rows.items())


def _sentence(text: str, words: Span) -> Span:
    return next(span for span in reversed(sentences(text)) if span[0] <= words[0])


def _near(text: str, opinion: Span, aspect: Span | None) -> Span | None:
    """ROAST carries an aspect through a whole review, far from where it is named."""
    return aspect if aspect and _sentence(text, aspect) == _sentence(text, opinion) else None
