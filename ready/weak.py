"""Text with free labels or none. A rating says that a complaint is there, and the model must decide where."""

import csv
import html
import random
import re
from collections.abc import Iterator
from pathlib import Path

from bertcl.data.language import identify
from bertcl.data.prose import sentences
from ready.clauses import plain
from ready.reviews import Mark, Review, joined, surely, whole

DEV_HOTELS = 10
"""Every tenth hotel review is kept for choosing settings."""

SHORT = 70
"""The characters of a review that is no more than a clause or two."""

_DENIAL = re.compile(r"\b(none|nothing|no (real |major )?(cons|pros|problems)|n/a|any|yet|so far)\b", re.IGNORECASE)
_DELIGHTED = 9  # of 10. What such a guest liked holds no complaint.
_TOPICS = ("food", "service", "ambiance", "noise")
_ADJECTIVE = re.compile(r"(ful|less|ous|ive|[^lt]y|ed|ant|ent|al|ic|ble|ish)$")
_NOUNS = """service design app driver menu manual cable teacher garden process fabric engine crew website lobby
    music plot sauce finish manager checkout layout handle packaging view tour software paint advice journey"""
_THINGS = _NOUNS.split()
_PAIRS = 3500
_QUESTION = 110  # characters
_QUESTIONS = 6000
_SENTENCE = range(15, 160)  # characters


def hotels(data: Path) -> Iterator[Review]:
    """What unhappy guests disliked, and what happy ones liked, in ten languages."""
    for path in sorted(data.glob("weak/hotels/*.csv")):
        for number, row in enumerate(rows_of(path)):
            if number % DEV_HOTELS:
                yield from hotel_parts(row)


def hotel_parts(row: dict[str, str]) -> Iterator[Review]:
    if row["Sentiment"] == "NEG" and (disliked := row["Downside_Review"].strip()):
        yield whole(disliked, holds=["negative"])
    elif row["Sentiment"] == "POS" and (liked := row["Upside_Review"].strip()):
        is_delighted = float(row["Review_Score"].replace(",", ".")) >= _DELIGHTED
        yield whole(liked, holds=["positive"], lacks=["negative"] * is_delighted)


def english_hotels(data: Path) -> Iterator[Review]:
    """Both parts under their headings, with no label."""
    for number, row in enumerate(rows_of(data / "weak/hotels/english.csv")):
        parts = {"Pros": row["Upside_Review"].strip(), "Cons": row["Downside_Review"].strip()}
        if number % DEV_HOTELS and any(parts.values()):
            yield Review("\n".join(f"{heading}: {words}" for heading, words in parts.items() if words))


def pros_and_cons(data: Path) -> Iterator[Review]:
    for heading, polarity, other in (("Pros", "positive", "negative"), ("Cons", "negative", "positive")):
        content = (data / f"weak/pros-cons/Integrated{heading}.txt").read_text(encoding="latin-1")
        for found in re.findall(f"<{heading}>(.+?)</{heading}>", content):
            if (words := html.unescape(found).strip()) and not _DENIAL.search(words):
                yield joined(whole(f"{heading}: ", marked="fully"), whole(words, holds=[polarity], lacks=[other]))


def cebab(data: Path) -> Iterator[Review]:
    for row in rows_of(data / "weak/cebab/train.csv"):
        labels = {row[f"{topic}_aspect_majority"].lower() for topic in _TOPICS} & {"negative", "positive"}
        is_delighted = row["review_majority"] == "5" and "negative" not in labels
        yield whole(row["description"], holds=sorted(labels), lacks=["negative"] * is_delighted)


def points(data: Path) -> Iterator[Review]:
    """Short pros and cons with neither heading nor label."""
    return (Review(words) for each in pros_and_cons(data) if len(words := each.text.partition(": ")[2]) < SHORT)


def lexicon(data: Path) -> Iterator[Review]:
    """Each word alone, and each adjective said of a thing, beside another. They teach polarity, and no spans."""
    chance, said = random.Random(0), []
    for polarity in ("negative", "positive"):
        lines = (data / f"weak/lexicon/{polarity}-words.txt").read_text(encoding="latin-1").splitlines()
        words = [line for line in lines if line and not line.startswith(";")]
        yield from (Review(word, [Mark((0, len(word)), polarity=surely(polarity))]) for word in words)
        adjectives = chance.choices([word for word in words if _ADJECTIVE.search(word)], k=_PAIRS)
        said.append([_said(word, polarity, chance) for word in adjectives])
    for pair in zip(*said, strict=True):
        first, second = chance.sample(pair, 2)
        yield joined(first, Review(chance.choice([", ", ", ", " and ", " but ", ". "])), second)


def _said(adjective: str, polarity: str, chance: random.Random) -> Review:
    word, thing = (
        Review(each, [Mark((0, len(each)), polarity=surely(polarity))]) for each in (adjective, chance.choice(_THINGS))
    )
    if chance.random() < 0.5:
        return joined(word, Review(" "), thing)
    return joined(Review(chance.choice(["the ", ""])), thing, Review(chance.choice([" was ", " is ", " "])), word)


def skytrax(data: Path) -> Iterator[Review]:
    """Runs of one to four sentences, with no label."""
    chance = random.Random(0)
    for text in (row["content"] for path in sorted(data.glob("weak/skytrax/*.csv")) for row in rows_of(path)):
        bounds = sentences(text)
        while bounds:
            run, bounds = bounds[: (count := chance.randint(1, 4))], bounds[count:]
            yield Review(text[run[0][0] : run[-1][1]])


def banking(data: Path) -> Iterator[Review]:
    """Questions to a bank, for their meaning. Their kinds are not used."""
    texts = [row["text"].strip() for row in rows_of(data / "problems/banking-train.csv")]
    return map(meant, random.Random(0).sample([text for text in texts if len(text) < _QUESTION], _QUESTIONS))


def lone_sentences(data: Path) -> Iterator[Review]:
    """A few thousand from each source of English, for their meaning."""
    for source in (skytrax, cebab, english_hotels):
        texts = {each.text[start:end] for each in source(data) for start, end in sentences(each.text)}
        fitting = sorted(text for text in texts if len(text) in _SENTENCE)
        yield from (meant(text) for text in random.Random(0).sample(fitting, 1000) if identify(text) == "en")


def meant(text: str) -> Review:
    return Review(text, [Mark((0, len(text)), meaning=[plain(text)])])


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
