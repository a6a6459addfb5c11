"""What a mention's words say: whether they give a cause, and which wording can speak for many."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bertcl.report.catalogue import entries
from bertcl.report.reviews import Counted, Mention
from bertcl.report.subject import subject_terms
from bertcl.report.terms import stem
from bertcl.report.vectors import unit
from bertcl.report.words import EMPTY, JOINING, WORD, stems

_NOT_A_NAME = re.compile(r"(?<!\w)[@#]\w+|https?://\S+|www\.\S+|^\W*\d+[.):]\s*")
_OPENING = re.compile(r"^\W*(?:(?:the|an?|my|our|your|their|its|this|and|but|so|also|then|plus|that)\s+)*", re.I)
_SHOUTED = re.compile(r"\b(?:[A-Z]{4,}|NOT?|TOO)\b")
_EDGES = " .,;:!?*\"'()-–—…。！，"
_TEXTS_READ = 5000  # enough to see each common word in lower case
_SUBJECTS = 3
_COMMON = 0.02  # A word for the whole is the aspect of this many mentions to a review,
_FEW = 10  # and of so many in all.
_UNQUOTED = 3  # reviews that must use a word, if it is to be shown where quotes are not
_CANDIDATES = 30  # the most typical wordings, of which one is chosen
_LONGEST = 60  # characters of a name
_BEST_LENGTH = 22  # Each character beyond this costs a wording some of its cosine,
_CHARACTER_COST = 0.004  # this much.
_OWN_WORDS_COST = 0.25  # for a wording whose words no other review uses
_VAGUE_COST = 0.06  # for having no aspect
_FOREIGN_COST = 0.5  # for being in another language than most of the others
_PROPER_COST = 0.3  # for naming a person, a place or a number


class Said(NamedTuple):
    review: Counted
    mention: Mention

    @property
    def clause(self) -> str:
        """On one line, as a sheet has it."""
        return " ".join(self.review.text[slice(*self.mention.clause)].split())


class Wording:
    """`names` are the file's own for its products or firms."""

    def __init__(self, reviews: Sequence[Counted], names: Iterable[str], quotes: bool) -> None:
        self._quotes = quotes
        texts, terms = [each.text for each in reviews], Counter(it.term for each in reviews for it in each.mentions)
        self._wholes = subject_terms(terms, texts, names)
        nouns = sorted((it for it in self._wholes if it.isalpha() and it not in EMPTY), key=lambda it: (-terms[it], it))
        self.subject = [it for it in nouns[:_SUBJECTS] if terms[it] >= max(_FEW, _COMMON * len(reviews))]
        """The commonest words for the whole, such as "hotel". They say nothing of which problem a complaint is."""
        common = (phrase for entry in entries() for phrase in entry.phrases)
        read = " ".join([*texts[:: len(texts) // _TEXTS_READ + 1], *common])
        self._lower = set(filter(str.islower, set(WORD.findall(read))))

    def about(self, mention: Mention) -> str:
        """Its term, unless that stands for the whole product."""
        return "" if mention.term in self._wholes else mention.term

    def is_bare(self, mention: Mention) -> bool:
        """Whether it gives no cause, as "terrible" and "poor management" do."""
        return EMPTY.issuperset(set(WORD.findall(mention.words)) - set(WORD.findall(mention.term)))

    def is_verdict(self, mention: Mention) -> bool:
        """Whether it gives no cause, and is about the whole."""
        return not self.about(mention) and self.is_bare(mention)

    def telling(self, words: str) -> set[int]:
        """The stems of those that say what happened, or to which part."""
        return stems(" ".join(filter(self._is_telling, WORD.findall(words.lower()))))

    def typical(self, said: Sequence[Said], vectors: np.ndarray) -> int:
        """The place of the short wording that is most like them all, in words that others use too."""
        likeness = vectors @ unit(vectors.sum(0, np.float32))
        best = np.argsort(-likeness, kind="stable")[:_CANDIDATES].tolist()
        phrases = [self.phrase(said[index]) for index in best]
        words = [{stem(word) for word in WORD.findall(phrase.lower())} for phrase in phrases]
        language = Counter(review.language for review, _ in said).most_common(1)[0][0]
        uses = Counter(word for its in words for word in its)

        def fit(place: int) -> float:
            phrase, its = phrases[place], words[place]
            own = sum(uses[word] == 1 for word in its) / len(its) if its else 9
            is_proper = any(map(self._is_proper, WORD.findall(phrase)[1:])) or any(map(str.isdigit, phrase))
            cost = _CHARACTER_COST * max(0, len(phrase) - _BEST_LENGTH) + _PROPER_COST * is_proper
            cost += _VAGUE_COST * (not self.about(said[best[place]].mention))
            cost += _FOREIGN_COST * (said[best[place]].review.language != language)
            return likeness[best[place]] - cost - _OWN_WORDS_COST * own

        return best[max(range(len(best)), key=fit)]

    def name(self, said: Sequence[Said], typical: int) -> str:
        """Of a topic. It is empty if the typical wording is only a verdict."""
        if not self._quotes:
            return self._shared_word(said)
        terms = Counter(filter(None, (self.about(mention) for _, mention in said)))
        if terms and not any(mention.words for _, mention in said):
            return terms.most_common(1)[0][0]
        phrase = self.phrase(said[typical])
        phrase = self._impersonal(phrase) if said[typical].review.language in (None, "en") else phrase
        return (phrase[:1].upper() + phrase[1:]) * bool(self.telling(phrase))

    def phrase(self, said: Said) -> str:
        """An opinion with its aspect, unless that is the whole product or a person."""
        text, mention = said.review.text, said.mention
        (start, end), term = mention.words_span or mention.term_span or mention.clause, mention.term_span
        words = text[start:end]
        if mention.words_span and term and self.about(mention):
            aspect = text[slice(*term)]
            is_person = all(map(self._is_proper, aspect.split()))
            if start <= term[0] and term[1] <= end:
                words = text[term[1] : end] if is_person and term[0] == start and term[1] < end else words
            elif not is_person:
                gap = text[min(end, term[1]) : max(start, term[0])]
                is_close = EMPTY.issuperset(WORD.findall(gap.lower())) and len(gap) < 16
                words = text[min(start, term[0]) : max(end, term[1])] if is_close else f"{aspect}: {words}"
        words = _OPENING.sub("", " ".join(_NOT_A_NAME.sub("", words).split())).strip(_EDGES)
        words = _SHOUTED.sub(lambda match: match[0].lower(), words)
        return words if len(words) <= _LONGEST else (words[:_LONGEST].rpartition(" ")[0] or words[:_LONGEST]) + "…"

    def _shared_word(self, said: Sequence[Said]) -> str:
        """The aspect, or else the word, that the most reviews use. One that few use would be a quote."""
        aspects = {(self.about(mention), review.row) for review, mention in said}
        words = {(word, review.row) for review, mention in said for word in WORD.findall(mention.words)}
        for used in aspects, words:
            for word, count in Counter(sorted(word for word, _ in used)).most_common():
                if count >= _UNQUOTED and self._is_telling(word) and self._lower.issuperset(WORD.findall(word)):
                    return word
        return ""

    def _impersonal(self, phrase: str) -> str:
        """As far as the first name of a person, a firm or a place."""
        words = list(WORD.finditer(phrase))
        if not (kept := next((words[:at] for at in range(1, len(words)) if self._is_proper(words[at][0])), None)):
            return phrase
        while len(kept) > 1 and kept[-1][0].lower() in JOINING:
            kept.pop()
        return phrase[: kept[-1].end()]

    def _is_telling(self, word: str) -> bool:
        return bool(word) and word not in EMPTY and word not in self._wholes

    def _is_proper(self, word: str) -> bool:
        return word.istitle() and len(word) > 2 and word.lower() not in self._lower and "'" not in word
