"""Where the topics that were given, by a sheet or a baseline, meet those that the reviews form by themselves.

The reviews' topics are found first, as if nothing were given. So what is given can hide no problem, and a saved sheet
gives its own file the same figures again.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from bertcl.report.catalogue import Catalogue, Centres, meanings, wordings
from bertcl.report.discovery import FITS, recentred
from bertcl.report.reviews import KINDS
from bertcl.report.sheet import Sheet
from bertcl.report.vectors import nearest, unit
from bertcl.runtime.topics import name_vectors

_FRAMED = 1.0  # the weight of a name's meaning as reviews would use it, against 1 for the bare name
_TOGETHER = 3  # the most weight in a row's centre of its topic's other rows, against 1 for its own
_MOST_TOGETHER = 200  # of those rows
_NAMES = 0.45  # the least cosine of a name's meaning with that of a found centre that it stands for,
_SHOWS = 0.68  # and of an example's, since one may be a stray
_NEARLY = 0.1  # A row stands for no centre that is so much further from it than its nearest,
_SAID = 0.4  # unless their words have this cosine.
_SAME = 0.7  # the least cosine of a found centre with the one that it was last month


class Rows:
    """A sheet's names and examples."""

    def __init__(self, sheet: Sheet, catalogue: Catalogue) -> None:
        self._sheet, self._catalogue = sheet, catalogue
        self._rows = [(name, text) for name, given in sheet.items() for text in (name, *given.examples)]

    def examples(self, kind: str) -> dict[str, str]:
        """The topic of each."""
        return {text: name for name, text in self._rows if text != name and self._takes(name, kind)}

    def joined(self, kind: str, found: Centres, vectors: np.ndarray, quoted: Mapping[str, np.ndarray]) -> Centres:
        """A found centre that one topic stands for becomes that topic's, and one that several share gives way to them.

        A row has a centre too, unless it came from these reviews and is in its topic already. `vectors` are the
        mentions', and `quoted` has those of the mentions that are examples.
        """
        if not self._has(kind):
            return found
        rows, owners = self._claimed(kind, found, quoted)
        found = _renamed(found, owners, np.ones(len(found.names), bool))
        moved = recentred(rows.joined(found).vectors, vectors)[: len(rows.names)]
        return found.joined(rows).joined(Centres(rows.names, moved))

    def added(self, kind: str, found: Centres, kept: Centres) -> Centres:
        """Last month's centres, which stay where they were, and those of `found` that they lack.

        One that a topic of the sheet stands for becomes that topic's here too.
        """
        names = set(map(str.casefold, kept.names))
        is_new = nearest(unit(found.vectors), unit(kept.vectors))[1] < _SAME
        is_new &= np.array([name.casefold() not in names for name in found.names], bool)
        owners = self._claimed(kind, found, {})[1] if is_new.any() and self._has(kind) else {}
        return kept.joined(_renamed(found, owners, is_new))

    def _claimed(
        self, kind: str, found: Centres, quoted: Mapping[str, np.ndarray]
    ) -> tuple[Centres, dict[int, set[str]]]:
        """The centres of the rows that need one, and the topics that stand for each found centre."""
        rows, is_known, least = self._placed(kind, found, quoted)
        places, likeness = nearest(rows.vectors, found.vectors)
        landings, rows = np.where(likeness >= FITS, places, -1).tolist(), _together(rows)
        owners = _owners(found, rows, landings, least)
        is_home = np.array([owners.get(at) == {name} for name, at in zip(rows.names, landings, strict=True)])
        return rows.only(~(is_known & is_home)), owners

    def _placed(
        self, kind: str, found: Centres, quoted: Mapping[str, np.ndarray]
    ) -> tuple[Centres, np.ndarray, np.ndarray]:
        """The rows, which of them are known, and how near each must be to stand for a found centre.

        A known one is a found topic's name or a mention's clause, and means just what that does.
        """
        named = defaultdict(list)
        for name, vector in zip(found.names, unit(found.vectors), strict=True):
            named[name.casefold()].append(vector)
        placed = [
            (name, vector, text.casefold() in named or text in quoted, _NAMES if text == name else _SHOWS)
            for (name, text), own in zip(self._rows, self._vectors, strict=True)
            if self._takes(name, kind)
            for vector in named.get(text.casefold(), [quoted.get(text, own)])
        ]
        names, vectors, is_known, least = zip(*placed, strict=True)
        return Centres([*names], np.array(vectors, np.float32)), np.array(is_known), np.array(least)

    def _has(self, kind: str) -> bool:
        return any(self._takes(name, kind) for name in self._sheet)

    def _takes(self, name: str, kind: str) -> bool:
        return kind in (self._sheet[name].kinds or KINDS)

    @cached_property
    def _vectors(self) -> np.ndarray:
        phrases = [text.replace("_", " ") for _, text in self._rows]
        read, names = self._catalogue.embed(phrases), [at for at, it in enumerate(self._rows) if it[0] == it[1]]
        if self._catalogue.has_meanings:
            read[names] += _FRAMED * name_vectors(self._catalogue.embed, [phrases[at] for at in names])
        return self._catalogue.placed(read, phrases)


def _renamed(found: Centres, owners: Mapping[int, set[str]], is_wanted: np.ndarray) -> Centres:
    """Each that is wanted under its owner's name, without those that have several."""
    names = [owners.get(at, {name}) for at, name in enumerate(found.names)]
    return Centres(list(map(min, names)), found.vectors).only(
        is_wanted & np.array([len(it) == 1 for it in names], bool)
    )


def _together(rows: Centres) -> Centres:
    """Each is drawn towards those of its topic that are like it, so a topic that was merged keeps its parts."""
    names, vectors = np.array(rows.names), rows.vectors.copy()
    for name in set(rows.names):
        its = rows.vectors[names == name]
        weights = (its @ its[:_MOST_TOGETHER].T).clip(min=0)  # [rows, others]
        np.fill_diagonal(weights, 0)
        vectors[names == name] += (
            _TOGETHER * (weights / weights.sum(1, keepdims=True).clip(min=1)) @ its[: weights.shape[1]]
        )
    return Centres(rows.names, unit(vectors))


def _owners(found: Centres, rows: Centres, landings: list[int], least: np.ndarray) -> dict[int, set[str]]:
    """The topics that stand for each found centre: those whose rows land in it, or else one that nearly does.

    A row need only mean the same, since a user's name for a topic need not be the reviewers' word.
    """
    owners, likeness = defaultdict(set), rows.vectors @ unit(found.vectors).T  # [rows, found]
    is_meant = meanings(rows.vectors) @ meanings(found.vectors).T >= least[:, None]
    for name, its, at in zip(rows.names, is_meant, landings, strict=True):
        if at >= 0 and its[at]:
            owners[at].add(name)
    is_said = wordings(rows.vectors) @ wordings(found.vectors).T >= _SAID
    is_meant &= is_said | (likeness >= likeness.max(1, keepdims=True, initial=0) - _NEARLY)
    for at in np.flatnonzero(is_meant.any(0)).tolist():
        owners.setdefault(at, {rows.names[np.where(is_meant[:, at], likeness[:, at], -1).argmax()]})
    return dict(owners)
