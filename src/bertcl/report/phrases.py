"""What terms, opinions and complaints mean, as vectors. Shapes are [phrases, hidden]."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from bertcl.report.reviews import NEGATIVE, POSITIVE, Mention
from bertcl.report.vectors import Embed, embed_many, nearest, unit

# Verdicts that say nothing of why. An opinion that is near one of them is about no topic.
_VERDICTS = {
    POSITIVE: "good, great, excellent, amazing, perfect, nice, fine, the best, love it, I like it, very happy, "
    "satisfied, impressed, highly recommend, would buy again, works great, works as expected, does the job, "
    "no problems, no complaints, as advertised, can't go wrong, five stars, just what I needed, enjoyed it, thank you",
    NEGATIVE: "bad, terrible, poor, awful, horrible, not good, not great, not the best, the worst, junk, it sucks, "
    "hate it, don't like it, not happy, disappointed, not impressed, annoying, would not recommend, do not buy, "
    "never again, avoid, returned it, had problems, could be better, one star",
    "neutral": "okay, average, not bad, decent, nothing special",
}
# Unrelated things. What their vectors share says nothing about a subject, and is taken off.
_NOUNS = "weather music history table garden law river engine teacher market idea animal design software shoe film"
_TERM_FRAMES = (
    "{}",
    "bad {}",
    "problems with {}",
)  # A lone word is ambiguous, so it is also read as complaints use it.
_COMPLAINT_FRAME = "problem: {}"
_VERDICT, _BARE_VERDICT = 0.62, 0.72  # the least cosines
_MOST_OPINIONS, _MOST_TERMS = 25_000, 2000  # to read with the encoder


class Phrases:
    """It holds the vector of each distinct opinion. `index` has complaints first, and then the commonest."""

    def __init__(self, mentions: Sequence[Mention], embed: Embed) -> None:
        complaints = {mention.words for mention in mentions if mention.label == NEGATIVE}
        phrases = sorted(commonest(mention.words for mention in mentions), key=lambda each: each not in complaints)
        anchors = {label: np.asarray(embed(listed.split(", ")), np.float32) for label, listed in _VERDICTS.items()}
        self.index = {phrase: number for number, phrase in enumerate(phrases)}
        self._embed, self._common = embed, unit(np.vstack(list(anchors.values())).mean(0))
        self._vectors = embed_many(embed, phrases, _MOST_OPINIONS) if phrases else anchors[POSITIVE][:0]
        self._verdicts = {label: nearest(self._vectors, its)[1] for label, its in anchors.items()}

    def opinions(self, phrases: Sequence[str]) -> np.ndarray:
        return self._vectors[[self.index[phrase] for phrase in phrases]].astype(np.float32)

    def subjects(self, phrases: Sequence[str]) -> np.ndarray:
        """What opinions are about: their vectors, less what all verdicts share."""
        vectors = self.opinions(phrases)
        for block in np.array_split(vectors, len(vectors) // 4096 + 1):  # in place, since there may be very many
            block[:] = unit(block - np.outer(block @ self._common, self._common))
        return vectors

    def terms(self, terms: Sequence[str]) -> np.ndarray:
        """`terms` come with the commonest first. The rare ones are read only as they are."""
        nouns, common = _NOUNS.split(), terms[:_MOST_TERMS]
        framed = np.asarray(self._embed([frame.format(term) for term in (*nouns, *common) for frame in _TERM_FRAMES]))
        framed = framed.reshape(len(nouns) + len(common), len(_TERM_FRAMES), -1)  # [nouns + terms, frames, hidden]
        vectors = framed[len(nouns) :].mean(1) - framed[: len(nouns)].mean((0, 1))
        if rare := terms[_MOST_TERMS:]:
            vectors = np.vstack([vectors, embed_many(self._embed, rare, _MOST_TERMS) - framed[: len(nouns), 0].mean(0)])
        return unit(vectors).astype(np.float32)

    def complaints(self, complaints: Sequence[str]) -> np.ndarray:
        """Each is a term and its opinion together, such as "box arrived crushed". What all share is taken off."""
        unrelated = [*_NOUNS.split(), *_VERDICTS[NEGATIVE].split(", ")]
        vectors = np.asarray(self._embed([_COMPLAINT_FRAME.format(each) for each in (*unrelated, *complaints)]))
        return unit(vectors[len(unrelated) :] - vectors.mean(0)).astype(np.float32)

    def is_verdict(self, mention: Mention) -> bool:
        labels = [mention.label] if mention.label in (POSITIVE, NEGATIVE) else _VERDICTS
        return not mention.words or any(self._verdicts[it][self.index[mention.words]] >= _VERDICT for it in labels)

    def is_bare_verdict(self, words: str, label: str) -> bool:
        return label in _VERDICTS and self._verdicts[label][self.index[words]] >= _BARE_VERDICT

    def typical(self, phrases: Sequence[str]) -> str:
        """The wording that is most like all of them, with a leaning to short ones."""
        distinct = commonest(phrases)[:50]
        if len(distinct) == 1:
            return distinct[0]
        likeness = self.opinions(distinct) @ unit(self.opinions(sorted(phrases)[:: len(phrases) // 2000 + 1]).mean(0))
        return distinct[(likeness - 0.004 * np.array(list(map(len, distinct)))).argmax()]


def commonest(phrases: Iterable[str]) -> list[str]:
    """The distinct ones. A hash breaks ties, so that neither the file's order nor the alphabet favours any."""
    counts = Counter(phrases)
    return sorted(filter(None, counts), key=lambda each: (-counts[each], zlib.crc32(each.encode(errors="replace"))))
