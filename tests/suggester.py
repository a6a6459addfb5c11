"""A stand-in for a model, whose suggestions are known: a test of the labelling must not depend on what was learned."""

import re
import threading
from pathlib import Path
from types import SimpleNamespace

from tiny import ASPECTS, OPINIONS

from bertcl import Analysis, Opinion, Prediction, read
from bertcl.evaluation.gate import Guard
from bertcl.pipelines.labelling.decisions import marks_of

_THINGS = "|".join(word for words in ASPECTS.values() for word in words)
_LABELS = {word: label for label, words in OPINIONS.items() for word in words}
REVIEWS = [f"the {thing} is {word} today" for thing in ASPECTS["hotels"] for word in _LABELS]


class Suggester:
    """It finds the words in `known`, each about the thing just before it. Learning adds the words that it is shown."""

    path = Path("no model")

    def __init__(self, **known):
        self.known, self.domains, self.lessons = known, {}, []
        self.may_learn = threading.Event()
        self.may_learn.set()

    @property
    def names(self):
        return list(self.domains)

    @property
    def revision(self):
        return len(self.lessons)

    def domain(self, name):
        return self.domains[name]

    def predict(self, rows, domain, **_):
        """Asked about a thing, it is always right."""
        return [Prediction(row.text, row.aspect, "any", row.label, dict.fromkeys(OPINIONS, 0.3), 0) for row in rows]

    def analyze(self, texts, domain, **_):
        return [Analysis(text, domain or "any", (), 0, (), tuple(self._opinions(text))) for text in texts]

    def _opinions(self, text):
        for match in re.finditer(rf"(?:({_THINGS}) is )?\b({'|'.join(self.known) or '$^'})\b", text):
            label, place = self.known[match[2]], match.span(1) if match[1] else (None, None)
            yield Opinion(match[2], *match.span(2), label, {label: 0.99}, None, match[1], *place)

    def learn(self, domain, rows, *, update, progress, private, guard=None, max_drop=2, **_):
        progress("opinions", 1, 4)
        while not self.may_learn.wait(0.01):
            progress("opinions", 1, 4)
        known = self.known | {row.opinion: row.label for row in rows if row.opinion}
        if guard:
            Guard.of(self, guard, max_drop, domain, read(rows), update).check(Suggester(**known))
        self.lessons.append(SimpleNamespace(rows=rows, update=update, private=private))
        about = {"pinned": False, "private": private, "extracts": True, "revision": self.revision}
        self.known, self.domains = known, {domain: SimpleNamespace(labels=tuple(OPINIONS), **about)}
        return SimpleNamespace(revision=self.revision)

    def refresh(self):
        return False


def true_marks(text):
    return list(marks_of(*Suggester(**_LABELS).analyze([text], None)))


def label_truly(labelling, count):
    """Decide that many reviews, and return their offers."""
    offers = []
    for _ in range(count):
        offers.append(offer := labelling.offer())
        labelling.decide(offer.text, true_marks(offer.text))
        labelling.look_ahead().result()
    return offers
