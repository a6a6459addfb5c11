"""The names that many trades share, from catalogue.toml, and the space in which topics are compared."""

import hashlib
import re
import time
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import compress
from typing import NamedTuple

import numpy as np

from bertcl.core.paths import cache_folder
from bertcl.output.files import atomic
from bertcl.report.vectors import Embed, by_spelling, unit
from bertcl.report.words import DIMENSIONS, WORD, stems, word_vectors

VERDICT = ""
"""The name of a centre that gathers opinions on the whole, which give no cause."""

_PROBE = "The parcel came late, and nobody answered the phone."
_STARRED = re.compile(r"\*(.*?)\*")
_UNSHOWN = re.compile(r" \(.*\)|\*")
_WORDS = 0.7  # the weight of a text's words, against 1 for its meaning
_FOREIGN = 0.85  # the length of another topic's entry as a reason
_IN_USE = 0.02  # the share of reviews that must use a trade's word
_MAIN = 0.2  # and the share that makes the trade the file's own
_TEXTS_READ = 2000  # enough to tell that share
_WORTH_CACHING = 1.0  # seconds


class Centres(NamedTuple):
    """Vectors of at most unit length, each with the name of its topic, which may have several. [centres, hidden]"""

    names: list[str]
    vectors: np.ndarray

    def joined(self, other: "Centres") -> "Centres":
        return Centres(self.names + other.names, np.vstack([self.vectors, other.vectors]))

    def only(self, kept: Sequence[bool] | np.ndarray) -> "Centres":
        names = [name for name, is_kept in zip(self.names, kept, strict=True) if is_kept]
        return Centres(names, self.vectors[np.asarray(kept, bool)])


class Entry(NamedTuple):
    kind: str
    name: str
    """Of its topic."""
    needs: list[str]
    phrases: list[str]
    """Its own name, and its examples."""


class Catalogue:
    """Its entries as `embed` sees them. With no `embed` it has none, and only spellings are alike.

    The space leaves out what the words of the `subject` mean, or else "hotel" would be the first topic of hotels.
    """

    def __init__(self, embed: Embed | None, texts: Sequence[str], subject: list[str]) -> None:
        self.has_meanings, self._embed = embed is not None, embed or by_spelling
        self.probe = np.asarray(self._embed([_PROBE]), np.float32)[0]
        """It tells one encoder's space from another's."""
        self._entries = entries() if embed else []
        means = _means(self._embed, self.probe) if embed else np.zeros((0, len(self.probe)), np.float32)
        self._origin = means.sum(0) / max(1, len(means))
        self.subject = subject
        self._axes = np.linalg.qr((self.embed(subject) - self._origin).T)[0]  # [dimensions, subject]
        words = [unit(word_vectors(entry.phrases, subject).sum(0)) for entry in self._entries]
        self._vectors = self._placed(means, np.reshape(words, (-1, DIMENSIONS)))
        self.hidden: int = self._vectors.shape[1]
        read = [" ".join(["", *WORD.findall(text.lower())]) for text in texts[:: len(texts) // _TEXTS_READ + 1]]
        needed = {word for entry in self._entries for word in entry.needs}
        shares = {word: sum(f" {word}" in text for text in read) / max(1, len(read)) for word in needed}
        used, main = ({word for word, share in shares.items() if share > least} for least in (_IN_USE, _MAIN))
        fits = np.array([used.issuperset(entry.needs) for entry in self._entries], bool)
        self._entries, self._vectors = _of_trade([*compress(self._entries, fits)], main), self._vectors[fits]

    def placed(self, meanings: np.ndarray, texts: Sequence[str]) -> np.ndarray:
        """The encoder's vectors, joined to those of the texts' words. -> [texts, hidden]"""
        return self._placed(meanings, word_vectors(texts, self.subject) * self.has_meanings)

    def embed(self, texts: list[str]) -> np.ndarray:
        return np.asarray(self._embed(texts), np.float32) if texts else self.probe[None][:0]

    def topics(self, kind: str) -> Centres:
        return self._centres([it.kind == kind and it.name != VERDICT for it in self._entries])

    def reasons(self, kind: str, mean: np.ndarray) -> Centres:
        """The entries by their own names, for a topic with this mean. The one that only repeats the topic has none."""
        mine = [it for it in self._entries if it.kind == kind and it.name != VERDICT]
        vectors = self.topics(kind).vectors
        repeated = mine[int((vectors @ mean).argmax())].name if mine else None
        lengths = np.array([1 if it.name == repeated else _FOREIGN for it in mine], np.float32)
        return Centres(["" if it.phrases[0] == repeated else it.phrases[0] for it in mine], lengths[:, None] * vectors)

    def verdicts(self, kind: str) -> Centres:
        return self._centres([it.kind == kind and it.name == VERDICT for it in self._entries])

    def _placed(self, meanings: np.ndarray, words: np.ndarray) -> np.ndarray:
        """What all opinions share is taken off, so that a cosine means much the same with any encoder."""
        meanings = meanings - self._origin
        meanings = meanings - meanings @ self._axes @ self._axes.T
        return unit(np.hstack([unit(meanings), _WORDS * words], dtype=np.float32))

    def _centres(self, wanted: list[bool]) -> Centres:
        return Centres([entry.name for entry in self._entries], self._vectors).only(wanted)


def meanings(placed: np.ndarray) -> np.ndarray:
    """Without the part that is their words."""
    return unit(placed[..., :-DIMENSIONS])


def wordings(placed: np.ndarray) -> np.ndarray:
    """That part alone."""
    return unit(placed[..., -DIMENSIONS:])


@cache
def entries() -> list[Entry]:
    """Verdicts are too unlike to have one centre, so each is an entry."""
    found = []
    for kind, listed in tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8")).items():
        found += [Entry(kind, VERDICT, [], [each]) for each in listed.pop("Verdict", "").split("; ") if each]
        for starred, examples in listed.items():
            names, needs = _UNSHOWN.sub("", starred).split(" > "), _STARRED.findall(starred.lower())
            found.append(Entry(kind, names[0], needs, [names[-1], *examples.split("; ")]))
    return found


def _of_trade(listed: list[Entry], main: set[str]) -> list[Entry]:
    """Where "flight" is one of the reviews' `main` words, the one word "Delays" means "Flight delayed"."""
    whole = stems(" ".join(main))
    names = {frozenset(stems(it.name) - whole): it.name for it in listed if it.needs and stems(it.name) & whole}
    return [
        it._replace(name=names.get(frozenset(stems(it.name)), it.name)) if it.name.isalpha() else it for it in listed
    ]


def _means(embed: Embed, probe: np.ndarray) -> np.ndarray:
    """Of each entry's phrases. A cache that cannot be used only costs time. -> [entries, hidden]"""
    key = hashlib.sha256(probe.tobytes() + repr(entries()).encode()).hexdigest()[:16]
    path, started = cache_folder() / f"catalogue-{key}.npy", time.process_time()
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    vectors = np.asarray(embed([phrase for entry in entries() for phrase in entry.phrases]), np.float32)
    ends = np.cumsum([len(entry.phrases) for entry in entries()])
    means = unit(np.array([its.mean(0) for its in np.split(vectors, ends[:-1])]))
    if time.process_time() - started > _WORTH_CACHING:
        with suppress(OSError, ValueError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic(path) as draft, draft.open("wb") as file:
                np.save(file, means)
    return means
