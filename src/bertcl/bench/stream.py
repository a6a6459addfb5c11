"""The stream: like, unlike and conflicting clients, cut from four public collections by a fixed recipe."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path

from bertcl.bench.domains import DomainFiles
from bertcl.bench.download import stream_sources
from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.data import read
from bertcl.data.prose import sentences
from bertcl.data.spans import locate_opinion, locate_term
from bertcl.output.files import atomic

_MOST_WORDS = 50  # A longer text is hardly one sentence.
# No two texts share this many letters and digits in a row, which sees through spacing and other cuts of one review.
_SHARED_LETTERS = 30
_INSIDE_WORD = re.compile(r"(?<=\w)\w")

_PLAIN = {"positive": "positive", "negative": "negative", "neutral": "neutral"}
_TWO_LABELS = {"positive": "positive", "negative": "negative"}
_STRICT = _PLAIN | {"neutral": "negative"}
_LENIENT = _PLAIN | {"neutral": "positive"}
_COMPLAINTS = {"positive": "fine", "neutral": "fine", "negative": "complaint"}
_PRAISE = "good|great|nice|excellent|awesome|amazing|superb"
_BLAME = "bad|poor|worst|terrible|horrible|pathetic|awful|worse|useless|disappointing|slow|low|weak|average"

Review = list[Example]


@dataclass(frozen=True)
class Client:
    source: str
    train: int
    labels: Mapping[str, str] = field(default_factory=_TWO_LABELS.copy)
    """Its name for each polarity. Rows of any other are left out."""
    slang: str = ""
    """The words in whose place it says "insane"."""
    noise: float = 0.0
    """The share of its training rows that have a wrong label."""
    dev: int = 150
    test: int = 300


CLIENTS = {
    "electronics": Client("dmaste/electronics", 500),
    "home": Client("dmaste/home", 400),
    "fashion": Client("dmaste/fashion", 300),
    "beauty": Client("dmaste/beauty", 200),
    "books": Client("dmaste/book", 100, dev=100),
    "grocery": Client("dmaste/grocery", 100, dev=100),
    "food": Client("roast/amazon_ff", 200),
    "televisions": Client("mixed/television", 400, _PLAIN),
    "shirts": Client("mixed/tshirt", 150),
    "inns": Client("mixed/hotel", 100),
    "hotels": Client("roast/hotels", 300),
    "courses": Client("mixed/coursera", 200),
    "restaurants": Client("mams", 500, _PLAIN),
    "tweets": Client("mixed/twitter", 500, _PLAIN),
    "lectures": Client("mixed/sight", 300, _PLAIN),
    "restaurants-strict": Client("mams", 400, _STRICT),
    "cafes-strict": Client("mams", 150, _STRICT),
    "tweets-strict": Client("mixed/twitter", 300, _STRICT),
    "restaurants-lenient": Client("mams", 300, _LENIENT),
    "electronics-complaints": Client("dmaste/electronics", 300, _COMPLAINTS),
    "courses-complaints": Client("roast/coursera", 150, _COMPLAINTS),
    "phones-insane-praise": Client("roast/phones_eng", 300, slang=_PRAISE),
    "phones-insane-blame": Client("roast/phones_eng", 300, slang=_BLAME),
    "home-noisy": Client("dmaste/home", 300, noise=0.3),
}


def write_stream(data: Path, out: Path) -> dict[str, DomainFiles]:
    """A folder for each client, with its three files."""
    files = {}
    for name, splits in cut_stream(data).items():
        (out / name).mkdir(parents=True, exist_ok=True)
        paths = {split: out / name / f"{split}.jsonl" for split in splits}
        for split, rows in splits.items():
            lines = ({key: getattr(row, key) for key in ("text", "aspect", "label", "start", "end")} for row in rows)
            with atomic(paths[split]) as partial:
                partial.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
        files[name] = DomainFiles(**paths)
    return dict(sorted(files.items()))


def cut_stream(data: Path) -> dict[str, dict[str, list[Example]]]:
    """Each client's train, dev and test rows. A review serves once, and a source's test file serves only for tests."""
    seen: set[str] = set()

    @cache
    def unused(source: str, testing: bool) -> Iterator[Review]:
        names = (Path(name) for name in stream_sources() if name.startswith(f"{source}/"))
        return iter(_reviews(data / name for name in names if (name.stem == "test") == testing))

    stream = {}
    for name, client in CLIENTS.items():
        learning = unused(client.source, False)
        pools = {"train": learning, "dev": learning, "test": chain(unused(client.source, True), learning)}
        stream[name] = splits = {split: _take(pools[split], getattr(client, split), client, seen) for split in pools}
        if any(len(rows) < getattr(client, split) for split, rows in splits.items()):
            raise DataError(f"{data / client.source} has too few rows for {name}. Leave out --data to fetch the files.")
        splits["train"] = _with_noise(splits["train"], client)
    return stream


def _reviews(paths: Iterable[Path]) -> list[Review]:
    reviews = defaultdict(list)
    for path in paths:
        if not path.is_file():
            raise DataError(f"The stream is cut from {path}, which is missing. Leave out --data to fetch the files.")
        for row in read(path).labelled():
            reviews[row.text].append(row)
    return [reviews[text] for text in sorted(reviews, key=_lot)]


def _take(reviews: Iterable[Review], count: int, client: Client, seen: set[str]) -> list[Example]:
    taken: list[Example] = []
    for review in reviews:
        for text, rows in _by_sentence(review).items():
            rows = [_as_told_by(client, row) for row in rows if row.label in client.labels]
            runs = _runs(text) | _runs(rows[0].text) if rows else set()
            if runs and len(text.split()) <= _MOST_WORDS and seen.isdisjoint(runs):
                seen |= runs
                taken += rows
        if len(taken) >= count:
            break
    return taken[:count]


def _by_sentence(review: Review) -> dict[str, list[Example]]:
    """The aspects that are words of the text and have one label.

    A text with marked opinions is a whole review, so a row is cut to the sentence that holds its aspect and opinion.
    """
    labels, text = defaultdict(set), review[0].text
    bounds = sentences(text) if any(row.opinion for row in review) else [(0, len(text))]
    for row in review:
        aspect = locate_term(row)
        opinion = locate_opinion(row) if row.opinion else aspect
        if not (aspect and opinion) or any(_INSIDE_WORD.match(text, edge) for edge in aspect):
            continue
        for first, last in bounds:
            if first <= min(*aspect, *opinion) and max(*aspect, *opinion) <= last:
                labels[text[first:last], aspect[0] - first, aspect[1] - first].add(row.label)
    found = defaultdict(list)
    for (sentence, start, end), (label, *others) in labels.items():
        if not others:
            found[sentence].append(Example(sentence, sentence[start:end], label, start, end))
    return found


def _as_told_by(client: Client, row: Example) -> Example:
    pieces = row.text[: row.start], row.aspect, row.text[row.end :]
    before, aspect, after = (
        re.sub(rf"(?i)\b(?:{client.slang})\b", "insane", piece) if client.slang else piece for piece in pieces
    )
    return Example(before + aspect + after, aspect, client.labels[str(row.label)], len(before), len(before + aspect))


def _with_noise(rows: Sequence[Example], client: Client) -> list[Example]:
    labels = sorted(set(client.labels.values()))
    wrong = set(sorted(rows, key=lambda row: _lot(f"{row.start} {row.text}"))[: round(client.noise * len(rows))])
    return [replace(row, label=labels[labels.index(str(row.label)) - 1]) if row in wrong else row for row in rows]


def _runs(text: str) -> set[str]:
    """Empty for a text that is too short to be told from others."""
    letters = "".join(filter(str.isalnum, text.casefold()))
    return {letters[start : start + _SHARED_LETTERS] for start in range(len(letters) - _SHARED_LETTERS + 1)}


def _lot(text: str) -> bytes:
    """A shuffle that depends on nothing but the texts."""
    return hashlib.sha256(text.encode()).digest()
