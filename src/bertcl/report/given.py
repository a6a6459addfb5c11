"""Where the topics that were given, by a sheet or a baseline, meet those that the reviews form by themselves.

The reviews' topics are found first, as if nothing were given. So what is given can hide no problem, and a saved sheet
gives its own file the same figures again.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from bertcl.report.catalogue import Catalogue, Centres
from bertcl.report.discovery import FITS, recentred
from bertcl.report.reviews import KINDS
from bertcl.report.sheet import Sheet
from bertcl.report.vectors import nearest, sums, unit
from bertcl.runtime.topics import name_vectors

_FRAMED = 1.0  # the weight of a name's meaning as reviews would use it, against 1 for the bare name
_TOGETHER = 2  # the weight in a row's centre of its topic's mean
_NAMES = 0.55  # the least cosine of a row's centre with a found one that it stands for
_SAME = 0.7  # the least cosine of a found centre with the one that it was last month
_ADAPTED = 0.37


def with_baseline(found: Centres, kept: Centres) -> Centres:
    """Last month's centres stay where they were, so that the two months are counted alike."""
    names = set(map(str.casefold, kept.names))
    is_same = nearest(unit(found.vectors), unit(kept.vectors))[1] >= _SAME
    return kept.joined(found.only(~is_same & np.array([name.casefold() not in names for name in found.names], bool)))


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

        A row has a centre of its own, unless it lands in its topic anyway. `vectors` are the mentions', and `quoted`
        has those of the mentions that are examples.
        """
        spellings = {name.casefold(): name for name in self._sheet if self._takes(name, kind)}
        if not spellings:
            return found
        found = Centres([spellings.get(name.casefold(), name) for name in found.names], found.vectors)
        own = np.array([quoted.get(text, it) for (_, text), it in zip(self._rows, self._vectors, strict=True)])
        # A name that the reviews gave by themselves means just what it does there.
        is_read = [self._takes(name, kind) and not (text == name and name in found.names) for name, text in self._rows]
        rows = Centres([name for name, _ in self._rows], own.astype(np.float32)).only(is_read)
        places, likeness = nearest(rows.vectors, found.vectors)
        landings, rows = np.where(likeness >= FITS, places, -1).tolist(), _together(rows)

        owners = _owners(found, rows, landings, {*spellings.values()})
        rows = rows.only([owners.get(at) != {name} for name, at in zip(rows.names, landings, strict=True)])
        found = Centres([min(owners.get(at, {name})) for at, name in enumerate(found.names)], found.vectors)
        found = found.only([len(owners.get(at, ())) < 2 for at in range(len(found.names))])
        moved = recentred(rows.joined(found).vectors, vectors, _ADAPTED)[: len(rows.names)]
        return found.joined(Centres(rows.names, moved))

    def _takes(self, name: str, kind: str) -> bool:
        return kind in (self._sheet[name].kinds or KINDS)

    @cached_property
    def _vectors(self) -> np.ndarray:
        phrases = [text.replace("_", " ") for _, text in self._rows]
        meanings, names = self._catalogue.embed(phrases), [at for at, it in enumerate(self._rows) if it[0] == it[1]]
        if self._catalogue.has_meanings:
            meanings[names] += _FRAMED * name_vectors(self._catalogue.embed, [phrases[at] for at in names])
        return self._catalogue.placed(meanings, phrases)


def _together(rows: Centres) -> Centres:
    """Each is drawn towards the others of its topic."""
    numbers = np.unique(rows.names, return_inverse=True)[1]
    return Centres(rows.names, unit(rows.vectors + _TOGETHER * unit(sums(rows.vectors, numbers))[numbers]))


def _owners(found: Centres, rows: Centres, landings: list[int], names: set[str]) -> dict[int, set[str]]:
    """The topics that stand for each found centre: by their name, by a row that lands in it, or else by being near."""
    owners, directions = defaultdict(set), unit(found.vectors)
    for at, name in enumerate(found.names):
        if name in names:
            owners[at].add(name)
    for name, vector, at in zip(rows.names, rows.vectors, landings, strict=True):
        if at >= 0 and vector @ directions[at] >= _NAMES:
            owners[at].add(name)
    for at, (row, likeness) in enumerate(zip(*nearest(directions, rows.vectors), strict=True)):
        if likeness >= _NAMES and at not in owners:
            owners[at].add(rows.names[row])
    return dict(owners)
