"""One labeller, one file of reviews and one domain."""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from bertcl.arguments import check_new_name
from bertcl.data import POLARITIES
from bertcl.data.spans import clean, squeeze
from bertcl.errors import BertclError, DataError
from bertcl.model import Model
from bertcl.output.files import atomic
from bertcl.output.protected import require_no_model
from bertcl.output.results import Analysis
from bertcl.paths import expanded
from bertcl.pipelines.labelling.decisions import Decisions, Mark, Pile, marks_of
from bertcl.pipelines.labelling.score import Score, score

_ONE_TESTED_IN = 5
_AHEAD = 2
_AT_ONCE = 16


@dataclass(frozen=True)
class Offer:
    """A review to decide, with the model's suggestions, or after `undo` with what had been decided."""

    text: str
    marks: tuple[Mark, ...]
    is_test: bool


@dataclass(frozen=True)
class Round:
    """One time of learning. Both scores are on the same test reviews."""

    reviews: int
    revision: int
    before: Score | None
    after: Score | None


@dataclass(frozen=True)
class Status:
    train: int
    test: int
    skipped: int
    left: int
    score: Score | None
    rounds: tuple[Round, ...]
    learning: tuple[str, int, int | None] | None
    """While it learns: the stage, the steps done and the steps in all."""
    failure: str | None
    """Why the last round failed."""


class Labelling:
    """Offers `reviews` one at a time, keeps each decision in `folder`, and teaches them to `domain`.

    It takes up the decisions that the folder holds. Threads may share it. `seed` shuffles the reviews.
    """

    def __init__(
        self,
        model: Model,
        reviews: Iterable[str],
        domain: str,
        folder: str | os.PathLike[str],
        *,
        private: bool = False,
        seed: int = 0,
    ) -> None:
        texts = {squeeze(text): text for text in map(clean, reviews) if text}
        if not texts:
            raise DataError("There is no review to label.")
        known = model.domains.get(domain)
        if known and known.pinned:
            raise BertclError(f"The domain {domain!r} is pinned, so it cannot learn. Run `unpin` on it first.")
        if known and private and not known.private:
            raise BertclError(f"The domain {domain!r} is shared, and cannot become private. Choose a new name.")
        if not known:
            check_new_name(domain, model.names)
        self.model, self.domain, self.folder, self._private = model, domain, expanded(folder), private
        require_no_model(self.folder)
        self.labels = tuple(dict.fromkeys([*reversed(POLARITIES), *(known.labels if known else ())]))
        self._seed, self._rounds = seed, _read_rounds(self.folder / "rounds.json")
        self._decisions = Decisions(self.folder)

        shuffled = sorted(texts.values(), key=lambda text: _hash(f"{seed} {text}"))
        self._texts = {text: _hash(squeeze(text)) % _ONE_TESTED_IN == 0 for text in shuffled}
        """Each review, and whether it is for testing."""
        self._analyses: dict[str, Analysis] = {}
        self._offer: Offer | None = None
        self._learning: tuple[str, int, int | None] | None = None
        self._failure: str | None = None
        self._lock, self._closed = threading.RLock(), False
        self._reader, self._learner = ThreadPoolExecutor(1, "bertcl-suggest"), ThreadPoolExecutor(1, "bertcl-learn")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def offer(self) -> Offer | None:
        """The review to decide, which stays the same until it is decided. None when there is none left."""
        with self._lock:
            if self._offer is None and (text := self._choose()) is not None:
                self._offer = self._suggest(text)
                self.look_ahead()
            return self._offer

    def decide(self, text: str, marks: Iterable[Mark]) -> None:
        """Record all the opinions of a review. Whatever is not marked is learned as no opinion."""
        marks = sorted(dict.fromkeys(marks), key=lambda mark: (mark.start, mark.end))
        if not all(mark.fits(text) and mark.label in self.labels for mark in marks):
            raise DataError(f"Each mark needs words of its review, and one of the labels {', '.join(self.labels)}.")
        self._record(text, "test" if self._texts.get(text) else "train", marks)

    def skip(self, text: str) -> None:
        self._record(text, "skipped", ())

    def undo(self) -> None:
        """Take back the last decision, and offer its review again."""
        with self._lock:
            last = self._decisions.undo()
            is_test = self._texts.setdefault(last.text, last.pile == "test")  # It may be from an earlier file.
            self._offer = self._suggest(last.text) if last.pile == "skipped" else Offer(last.text, last.marks, is_test)

    def look_ahead(self) -> Future[None]:
        """Analyse the next reviews in the background. `offer` starts this."""
        return self._reader.submit(lambda: self._analyse(self._wanted(), self._analyses))

    def learn(self, **settings: Any) -> Future[Round]:
        """Start to teach the domain all the reviews that are not for testing. Labelling can go on meanwhile."""
        with self._lock:
            if self._learning:
                raise BertclError("The model is learning already. Wait for it to end.")
            if not any(decision.marks for decision in self._decisions.pile("train")):
                raise DataError("There is nothing to learn yet. Label some reviews that hold opinions.")
            self._learning, self._failure = ("starting", 0, None), None
            return self._learner.submit(self._learn, settings)

    def status(self) -> Status:
        with self._lock:
            train, test, skipped = (self._decisions.pile(pile) for pile in ("train", "test", "skipped"))
            left = sum(text not in self._decisions for text in self._texts)
            now = score([(each, self._analyses[each.text]) for each in test if each.text in self._analyses])
            return Status(len(train), len(test), len(skipped), left, now, self._rounds, self._learning, self._failure)

    def close(self) -> None:
        """Stop the work in the background. A round that is cut short leaves the model as it was."""
        self._closed = True
        self._learner.shutdown()
        self._reader.shutdown(cancel_futures=True)
        self._decisions.close()

    def _record(self, text: str, pile: Pile, marks: Iterable[Mark]) -> None:
        with self._lock:
            if text in self._decisions:
                raise DataError("That review was decided already, perhaps in another window.")
            if text not in self._texts:
                raise DataError("That review is not one of those that are being labelled.")
            self._decisions.add(text, pile, marks)
            self._offer = None

    def _choose(self) -> str | None:
        """Every fifth is a test review, so that the score keeps up with the labels."""
        train, test = (len(self._decisions.pile(pile)) for pile in ("train", "test"))
        is_due = test < (train + test + 1) // _ONE_TESTED_IN
        return next(iter(self._undecided(1, is_test=is_due) or self._undecided(1, is_test=not is_due)), None)

    def _undecided(self, count: int, *, is_test: bool) -> list[str]:
        texts = (text for text, tested in self._texts.items() if tested == is_test and text not in self._decisions)
        return list(islice(texts, count))

    def _wanted(self) -> list[str]:
        """The reviews whose analyses are needed now or soon."""
        with self._lock:
            tested = [decision.text for decision in self._decisions.pile("test")]
            return [*tested, *self._undecided(_AHEAD, is_test=True), *self._undecided(_AHEAD, is_test=False)]

    def _suggest(self, text: str) -> Offer:
        self._analyse([text], self._analyses)
        return Offer(text, marks_of(self._analyses[text]), self._texts[text])

    def _analyse(self, texts: Sequence[str], into: dict[str, Analysis]) -> None:
        missing = [text for text in texts if text not in into]
        for start in range(0, len(missing), _AT_ONCE):
            if self._closed:
                raise CancelledError
            batch, domains = missing[start : start + _AT_ONCE], self.model.names
            analyses = self.model.analyze(batch, self.domain if self.domain in domains else None)
            into.update(zip(batch, analyses, strict=True))

    def _learn(self, settings: dict[str, Any]) -> Round:
        try:
            return self._round(settings)
        except Exception as error:  # The message of an unexpected one may quote a review.
            self._failure = str(error) if isinstance(error, BertclError) else f"It failed with {type(error).__name__}."
            raise
        finally:
            self._learning = None

    def _round(self, settings: dict[str, Any]) -> Round:
        with self._lock:
            train, test, old = self._decisions.pile("train"), self._decisions.pile("test"), self._analyses
        self._analyse([decision.text for decision in test], old)
        self.model.refresh()
        settings.setdefault("seed", self._seed)
        learned = self.model.learn(
            self.domain,
            [example for decision in train for example in decision.examples],
            update=self.domain in self.model.names,
            private=self._private,
            compare=False,
            progress=self._report,
            **settings,
        )
        self._report("refreshing the suggestions", 0, None)
        new: dict[str, Analysis] = {}
        self._analyse([decision.text for decision in test], new)
        self._analyse(self._wanted(), new)
        before, after = (score([(each, analyses[each.text]) for each in test]) for analyses in (old, new))
        with self._lock:
            self._rounds += (Round(len(train), learned.revision, before, after),)
            is_suggestion = self._offer and self._offer.text in old and self._offer == self._suggest(self._offer.text)
            self._analyses = new
            if self._offer and is_suggestion:
                self._offer = self._suggest(self._offer.text)
        with atomic(self.folder / "rounds.json") as partial:
            partial.write_text(json.dumps([asdict(each) for each in self._rounds], indent=1))
        return self._rounds[-1]

    def _report(self, stage: str, done: int, total: int | None) -> None:
        if self._closed:
            raise CancelledError
        self._learning = stage, done, total


def _hash(text: str) -> int:
    """The same in every run, so that a test review is one in next week's export too."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _read_rounds(path: Path) -> tuple[Round, ...]:
    try:
        return TypeAdapter(tuple[Round, ...]).validate_json(path.read_bytes()) if path.exists() else ()
    except ValueError as error:
        raise DataError(f"{path} is damaged. It holds only past scores, so it can be deleted.") from error
