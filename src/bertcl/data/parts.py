"""Join the cells that make up one review, such as its title, pros and cons, into one text."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from bertcl.core.review import Part
from bertcl.data.cells import SPREADSHEET_ERRORS
from bertcl.data.spans import clean

PLACEHOLDER = "no text but a filler such as n/a"

_HEADINGS = {None: "", "positive": "Pros: ", "negative": "Cons: "}
_HEADING = re.compile("^(Pros|Cons): ", re.MULTILINE)
_MOST_HEADINGS = 50
_NO_ANSWER = r"n[./ ]?a|nil|null|nan|none|not applicable|no (comments?|positives?|negatives?|review text)"
_NOTHING = (
    r"(no|none|nothing|no (pros|cons|complaints?|suggestions?|idea)|not sure|(i )?don['’]?t know|idk|"
    r"nichts|keine|rien|aucun|nada|ninguno|niente|niets|geen|brak|нет|无|暂无|没有|無|(特に)?なし|없음)"
    r"( (really|at all|so far|yet|much|else|in particular|to (say|add|report|mention)|(that )?i can think of))*"
)
_PLACEHOLDER = re.compile(rf"\s*({_NO_ANSWER})[\s.]*", re.IGNORECASE)
_FILLER = re.compile(rf"({_NO_ANSWER}|{_NOTHING})?[\s.!?。*/_–—-]*", re.IGNORECASE)


def join(cells: Mapping[str, str], polarities: Mapping[str, str | None]) -> tuple[str, tuple[Part, ...]]:
    """A line for each cell that says something. Last come praise, after "Pros: ", and complaints, after "Cons: "."""
    columns = sorted(cells, key=lambda column: list(_HEADINGS).index(polarities[column]))
    said = {column: words for column in columns if not is_filler(words := clean(cells[column]))}
    text, parts = "", []
    for place, (column, words) in enumerate(said.items(), 1):
        polarity = polarities[column]
        if not polarity and any(
            _opens_with(said[later], words) for later in list(said)[place:] if not polarities[later]
        ):
            continue  # Some shops make the title from the first words of the body.
        text += ("\n" if text else "") + _HEADINGS[polarity]
        parts.append(Part(column, len(text), len(text) + len(words), polarity))
        text += words
    return text, tuple(parts)


def headed(text: str) -> Iterator[tuple[int, int, int, str]]:
    """From a joined text alone: where each heading starts, where its words start and end, and its polarity."""
    headings = list(islice(_HEADING.finditer(text), _MOST_HEADINGS))
    for found, stop in zip(headings, [*(each.start() for each in headings[1:]), len(text)], strict=False):
        if words := text[found.end() : stop].rstrip():
            yield found.start(), found.end(), found.end() + len(words), "positive" if found[1] == "Pros" else "negative"


def is_filler(cell: str) -> bool:
    """Whether one of a review's cells was filled only because the form wanted something."""
    return len(cell) < 60 and (cell in SPREADSHEET_ERRORS or bool(_FILLER.fullmatch(cell)))


def is_placeholder(review: str) -> bool:
    """Whether a whole review stands for none. A bare "No" or "Nothing" may be all that its writer had to say."""
    return len(review) < 20 and bool(_PLACEHOLDER.fullmatch(review))


def _opens_with(text: str, words: str) -> bool:
    """A title that ends in an ellipsis may be cut inside a word."""
    text, words = (" ".join(each.casefold().split()) for each in (text, words))
    if words.endswith(("…", "..")):
        return text.startswith(words.rstrip("…. "))
    return text.startswith(words) and not text[len(words) : len(words) + 1].isalnum()
