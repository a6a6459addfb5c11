"""The names that many trades share, from catalogue.toml, and the space in which topics are compared."""

import hashlib
import re
import time
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from bertcl.core.paths import cache_folder
from bertcl.output.files import atomic
from bertcl.report.vectors import Embed, by_spelling, unit

VERDICT = ""
"""The name of a centre that gathers opinions on the whole, which give no cause."""

_PROBE = "The parcel came late, and nobody answered the phone."
_STARRED = re.compile(r"\*(.*?)\*")
_IN_USE = 0.02  # the share of reviews that must use a trade's word
_TEXTS_READ = 2000  # enough to tell that share
_WORTH_CACHING = 1.0  # seconds


class Centres(NamedTuple):
    """Unit vectors, each with the name of its topic. A topic may have several. vectors: [centres, hidden]"""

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
    needs: list[str]
    phrases: list[str]


class Catalogue:
    """Its entries as `embed` sees them. With no `embed` it has none, and only spellings are alike."""

    def __init__(self, embed: Embed | None, texts: Sequence[str]) -> None:
        self.has_meanings, self._embed = embed is not None, embed or by_spelling
        self.probe = np.asarray(self._embed([_PROBE]), np.float32)[0]
        """It tells one encoder's space from another's."""
        self._entries = entries() if embed else []
        means = _means(self._embed, self.probe) if embed else np.zeros((0, len(self.probe)), np.float32)
        self._origin = means.sum(0) / max(1, len(means))
        self._vectors = self.placed(means)
        read = [text.lower() for text in texts[:: len(texts) // _TEXTS_READ + 1]]
        words = {word for entry in self._entries for word in entry.needs}
        self._used = {word for word in words if sum(word in text for text in read) > _IN_USE * len(read)}

    def placed(self, vectors: np.ndarray) -> np.ndarray:
        """Less what all opinions share, so that a cosine means much the same with any encoder."""
        return unit(vectors.astype(np.float32) - self._origin)

    def embed(self, texts: list[str]) -> np.ndarray:
        return np.asarray(self._embed(texts), np.float32) if texts else self._vectors[:0]

    def topics(self, kind: str) -> Centres:
        return self._centres([it.kind == kind and it.name != VERDICT for it in self._entries])

    def verdicts(self, kind: str) -> Centres:
        return self._centres([it.kind == kind and it.name == VERDICT for it in self._entries])

    def _centres(self, wanted: list[bool]) -> Centres:
        fits = [self._used.issuperset(entry.needs) for entry in self._entries]
        return Centres([entry.name for entry in self._entries], self._vectors).only(np.logical_and(wanted, fits))


@cache
def entries() -> list[Entry]:
    """Verdicts are too unlike to have one centre, so each is an entry."""
    found = []
    for kind, listed in tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8")).items():
        found += [Entry(kind, VERDICT, [], [each]) for each in listed.pop("Verdict", "").split("; ") if each]
        for starred, examples in listed.items():
            name = starred.replace("*", "")
            found.append(Entry(kind, name, _STARRED.findall(starred.lower()), [name, *examples.split("; ")]))
    return found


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
