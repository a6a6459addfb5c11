"""Read the corpus's marked reviews. Run it to check and count the given files, or all of them."""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

TRADES = Path(__file__).parent / "trades"
HARD = TRADES.with_name("hard")
HELD_OUT = (
    *("car-repairs", "cruises", "dating-apps", "dentists"),
    *("insurers", "retail-employers", "toys", "water-companies"),
)
"""The trades that are kept for measuring."""
KINDS = {
    *("plain", "event", "smooth", "negation", "used-to", "wish", "question", "non-answer", "absent", "rival"),
    *("sarcasm", "rare", "fragment", "beside", "harm", "near-harm", "heading", "tweet", "ticket", "long"),
}

_LABELS = {"+": "positive", "-": "negative", "0": "neutral", "?": "request"}
_MARK = re.compile(
    r"\[(?P<words>[^][{}]+)\]"
    r"\{(?P<label>[+0?]|-(?P<harm>health|safety|fraud|discrimination|privacy)?)"
    r"\|(?P<aspect>[^|{}]*)(?:\|(?P<problem>[^|{}]+))?\}"
)


@dataclass(frozen=True)
class Mark:
    span: tuple[int, int]
    aspect: tuple[int, int] | None
    label: str
    harm: str | None
    problem: str | None


@dataclass(frozen=True)
class Marked:
    kind: str
    text: str
    heading: str | None
    marks: tuple[Mark, ...]


def parse(line: str) -> Marked:
    kind, marked, *heading = line.split("\t")
    if kind not in KINDS or len(heading) > 1:
        raise ValueError("A line is a known kind, a text, and at most one heading.")
    text = _unmarked(marked)
    if re.search(r"[][{}]", text):
        raise ValueError("A mark is not of the form [words]{label|aspect|problem}.")
    marks = tuple(_mark(found, text, len(_unmarked(marked[: found.start()]))) for found in _MARK.finditer(marked))
    return Marked(kind, text, heading[0] if heading else None, marks)


def read(path: Path) -> list[Marked]:
    reviews, faults = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            reviews.append(parse(line))
        except ValueError as error:
            faults.append(f"{path.name}, line {number}: {error}")
    if faults:
        raise ValueError("\n".join(faults))
    return reviews


def _unmarked(marked: str) -> str:
    return _MARK.sub(r"\g<words>", marked)


def _mark(found: re.Match[str], text: str, start: int) -> Mark:
    label, end = _LABELS[found["label"][0]], start + len(found["words"])
    if (label in ("negative", "request")) != bool(found["problem"]):
        raise ValueError(f"Complaints and requests name a problem, and nothing else does: {found[0]}")
    aspect = None
    if found["aspect"]:
        places = [each.span() for each in re.finditer(re.escape(found["aspect"]), text)]
        if not places:
            raise ValueError(f"The aspect {found['aspect']!r} is not in the text.")
        aspect = min(places, key=lambda place: max(place[0] - end, start - place[1]))
    return Mark((start, end), aspect, label, found["harm"], found["problem"])


if __name__ == "__main__":
    for file in [*map(Path, sys.argv[1:])] or sorted(TRADES.parent.glob("*/*.tsv")):
        kinds = Counter(review.kind for review in read(file))
        print(f"{file.stem}: {kinds.total()} reviews", dict(kinds))
