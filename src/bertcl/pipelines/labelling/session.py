"""One labeller, one file of reviews and one domain."""

import hashlib
import os
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import combinations, islice
from typing import Any, Literal, Self

from bertcl.core.arguments import check_new_name
from bertcl.core.errors import BertclError, DataError, GuardError
from bertcl.core.example import POLARITIES
from bertcl.core.paths import expanded
from bertcl.core.review import Review
from bertcl.data.spans import clean, squeeze
from bertcl.evaluation.scoring import known_to
from bertcl.model import Model
from bertcl.output.protected import require_no_model
from bertcl.pipelines.labelling.decisions import Decision, Decisions, Mark, Pile, marks_of
from bertcl.pipelines.labelling.owner import claim, require_own
from bertcl.pipelines.labelling.rounds import Round, read_rounds, write_rounds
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
    was: Literal["accepted", "nothing", "skipped"] | None = None
    """The decision that was undone, if there was one."""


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
    can_learn: bool
    """Whether there are labels that it has not tried to learn."""


class Labelling:
    """Offers `reviews` one at a time, keeps each decision in `folder`, and teaches them to `domain`.

    It takes up the decisions that the folder holds, unless they are another model's. `seed` shuffles the reviews.
    Threads may share it. Each `window` has an offer of its own, and cannot undo the decisions of another.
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
        known = model.domain(domain) if domain in model.names else None
        if known and known.pinned:
            raise BertclError(f"The domain {domain!r} is pinned, so it cannot learn. Run `unpin` on it first.")
        if not known:
            check_new_name(domain, model.names)
        self.model, self.domain, self.folder = model, domain, expanded(folder)
        require_no_model(self.folder)
        self.labels = tuple(dict.fromkeys([*reversed(POLARITIES), *(known.labels if known else ())]))
        self._seed, self._rounds = seed, read_rounds(self.folder)
        owner = require_own(self.folder, model.path)
        self._private = private or any(each.private for each in (known, owner) if each)
        if known and self._private and not known.private:
            raise BertclError(
                f"The labels are private, but the domain {domain!r} is shared and cannot become private. "
                "Choose a new name."
            )
        self._decisions = Decisions(self.folder)
        try:
            claim(self.folder, model.path, private=self._private)
        except BaseException:
            self._decisions.close()
            raise

        model.full_precision = True  # Otherwise the first round would be blamed for what int8 rounds differently.
        shuffled = sorted(texts.values(), key=lambda text: _hash(f"{seed} {text}"))
        self._texts = {text: _is_test(text) for text in [*shuffled, *(each.text for each in self._decisions)]}
        """Each review, some perhaps of an earlier file, and whether it is for testing."""
        self._analyses: dict[str, Review] = {}
        self._offers: dict[str, Offer] = {}
        self._windows: dict[str, str] = {}
        """Who decided or undid each review. What was done before this session is anyone's."""
        self._refused: tuple[str, str] | None = None
        """The lesson that lost, and the test reviews that it lost on."""
        self._learning: tuple[str, int, int | None] | None = None
        self._failure: str | None = None
        self._lock, self._closed = threading.RLock(), False
        self._reader, self._learner = ThreadPoolExecutor(1, "bertcl-suggest"), ThreadPoolExecutor(1, "bertcl-learn")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def offer(self, window: str = "") -> Offer | None:
        """The review to decide, which stays the same until it is decided. None when there is none left.

        Those that were undone come first, as they had been decided.
        """
        with self._lock:
            if window not in self._offers:
                if offer := self._choose(window):
                    self._offers[window] = offer
                self.look_ahead()
            return self._offers.get(window)

    def decide(self, text: str, marks: Iterable[Mark], window: str = "") -> None:
        """Record all the opinions of a review. Whatever is not marked is learned as no opinion."""
        marks = tuple(sorted(dict.fromkeys(marks), key=lambda mark: (mark.start, mark.end)))
        if not all(mark.fits(text) and mark.label in self.labels for mark in marks):
            raise DataError(f"Each mark needs words of its review, and one of the labels {', '.join(self.labels)}.")
        if twice := next((one for one, other in combinations(marks, 2) if one.contradicts(other)), None):
            raise DataError(f"The words “{text[twice.start : twice.end]}” have two labels. Keep one of them.")
        with self._lock:
            self._record(text, "test" if self._is_tested(text) else "train", marks, window)

    def skip(self, text: str, window: str = "") -> None:
        self._record(text, "skipped", None, window)

    def undo(self, window: str = "") -> None:
        """Take back the last decision, and offer its review again. Its marks stay on the disk until it is decided."""
        with self._lock:
            if not (last := self._last(window, undone=False)):
                raise DataError("There is no decision of this window to undo.")
            self._decisions.put(last.text, "undone", last.marks)
            self._windows[last.text] = window
            self._offers[window] = self._again(last, last.marks or self._suggest(last.text).marks)

    def look_ahead(self) -> Future[None]:
        """Analyse the next reviews in the background. `offer` starts this."""
        return self._reader.submit(lambda: self._analyse(self._wanted(), self._analyses))

    def learn(self, **settings: Any) -> Future[Round]:
        """Start to teach the domain all the reviews that are not for testing. Labelling can go on meanwhile.

        If that loses on the test reviews, nothing is saved: the result is a `GuardError`. With nothing new to learn
        and no `settings`, the result is the last round.
        """
        with self._lock:
            if self._learning:
                raise BertclError("The model is learning already. Wait for it to end.")
            if not (train := self._decisions.pile("train")):
                raise DataError("No review has been labelled. Accept or correct one, and then learn.")
            self.model.refresh()
            if not settings and self._is_learned(_checksum(train)):
                return self._learner.submit(lambda: self._rounds[-1])
            self._learning, self._failure = ("starting", 0, None), None
            return self._learner.submit(self._learn, train, self._decisions.pile("test"), settings)

    def status(self) -> Status:
        with self._lock:
            train, test, skipped = (self._decisions.pile(pile) for pile in ("train", "test", "skipped"))
            counts = len(train), len(test), len(skipped), sum(text not in self._decisions for text in self._texts)
            now = score([(each, self._analyses[each.text]) for each in test if each.text in self._analyses])
            lesson = _checksum(train)
            can_learn = bool(train) and not self._is_learned(lesson) and (lesson, _checksum(test)) != self._refused
            return Status(*counts, now, self._rounds, self._learning, self._failure, can_learn)

    def close(self) -> None:
        """Stop the work in the background. A round that is cut short leaves the model as it was."""
        self._closed = True
        self._learner.shutdown()
        self._reader.shutdown(cancel_futures=True)
        self._decisions.close()

    def _record(self, text: str, pile: Pile, marks: tuple[Mark, ...] | None, window: str) -> None:
        with self._lock:
            if text in self._decisions:
                raise DataError("That review was decided already, perhaps in another window.")
            if text not in self._texts:
                raise DataError("That review is not one of those that are being labelled.")
            self._decisions.put(text, pile, marks)
            self._windows[text] = window
            self._offers = {name: old for name, old in self._offers.items() if old.text != text}

    def _last(self, window: str, *, undone: bool) -> Decision | None:
        own = [each for each in self._decisions if self._windows.get(each.text, window) == window]
        return next((each for each in reversed(own) if (each.pile == "undone") == undone), None)

    def _choose(self, window: str) -> Offer | None:
        """Every fifth is a test review, so that the score keeps up with the labels."""
        if last := self._last(window, undone=True):
            return self._again(last, last.marks or ())
        train, test = (len(self._decisions.pile(pile)) for pile in ("train", "test"))
        is_due = test < (train + test + 1) // _ONE_TESTED_IN
        undone = {each.text: each for each in self._decisions.pile("undone")}
        taken = {*undone, *(offer.text for offer in self._offers.values())}
        texts = [text for kind in (is_due, not is_due) for text in self._undecided(len(taken) + 1, is_test=kind)]
        if (text := min(texts, key=taken.__contains__, default=None)) is None:  # Another window may have been closed.
            return None
        return self._again(undone[text], undone[text].marks or ()) if text in undone else self._suggest(text)

    def _again(self, decision: Decision, marks: tuple[Mark, ...]) -> Offer:
        text, had = decision.text, decision.marks
        return Offer(text, marks, self._is_tested(text), "accepted" if had else "skipped" if had is None else "nothing")

    def _is_tested(self, text: str) -> bool:
        """Where a file has only test reviews, one of them is learned."""
        return self._texts.get(text, False) and bool(self._decisions.pile("train") or self._undecided(1, is_test=False))

    def _is_learned(self, lesson: str) -> bool:
        """Whether the last round taught these labels, and the domain is still as that left it."""
        if not (self._rounds and self._rounds[-1].lesson == lesson and self.domain in self.model.names):
            return False
        return self.model.domain(self.domain).revision == self._rounds[-1].revision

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
        return Offer(text, marks_of(self._analyses[text]), self._is_tested(text))

    def _analyse(self, texts: Sequence[str], into: dict[str, Review]) -> None:
        missing = [text for text in texts if text not in into]
        for start in range(0, len(missing), _AT_ONCE):
            if self._closed:
                raise CancelledError
            batch = missing[start : start + _AT_ONCE]
            analyses = self.model.analyze(batch, *known_to(self.model, [self.domain]))
            into.update(zip(batch, analyses, strict=True))

    def _learn(self, train: list[Decision], test: list[Decision], settings: dict[str, Any]) -> Round:
        try:
            return self._round(train, test, settings)
        except GuardError as error:
            self._refused = _checksum(train), _checksum(test)
            self._failure = (
                f"It did worse on the test reviews: {', and '.join(error.comparison.falls(0))}. "
                "Your labels are kept. Label more reviews, and then learn again."
            )
            raise
        except Exception as error:  # The message of an unexpected one may quote a review.
            self._failure = str(error) if isinstance(error, BertclError) else f"It failed with {type(error).__name__}."
            raise
        finally:
            self._learning = None

    def _round(self, train: list[Decision], test: list[Decision], settings: dict[str, Any]) -> Round:
        self._analyse([decision.text for decision in test], old := self._analyses)
        guard = [asdict(example) | {"domain": self.domain} for decision in test for example in decision.examples]
        settings = {"seed": self._seed, "dev": guard or None, "guard": guard or None, "max_drop": 0} | settings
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
        new: dict[str, Review] = {}
        self._analyse([decision.text for decision in test], new)
        self._analyse(self._wanted(), new)
        before, after = (score([(each, analyses[each.text]) for each in test]) for analyses in (old, new))
        with self._lock:
            self._rounds += (Round(len(train), learned.revision, before, after, _checksum(train)),)
            self._analyses = new
            self._offers = {name: it if it.was else self._suggest(it.text) for name, it in self._offers.items()}
        write_rounds(self.folder, self._rounds)
        return self._rounds[-1]

    def _report(self, stage: str, done: int, total: int | None) -> None:
        if self._closed:
            raise CancelledError
        self._learning = stage, done, total


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _is_test(text: str) -> bool:
    """The same in every run, so that a test review is one in next week's export too."""
    return _hash(squeeze(text)) % _ONE_TESTED_IN == 0


def _checksum(decisions: Iterable[Decision]) -> str:
    """Of what was decided, in whatever order."""
    return f"{_hash(repr(sorted((each.text, repr(each.marks)) for each in decisions))):x}"
