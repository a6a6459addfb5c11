"""A model at work: warmed before its first request, and kept at its folder's current revision."""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from fastapi import HTTPException

from bertcl.model import Model
from bertcl.serve.batcher import Batcher
from bertcl.serve.metrics import Metrics

log = logging.getLogger(__name__)

_WARMED_DOMAINS = 24
_WARMING_ITEM = ("The room was clean.", "room")


class Question(NamedTuple):
    """Requests can share a batch if they agree on all of this."""

    whole_reviews: bool
    domain: str | None
    min_confidence: float
    aspects: tuple[str, ...] | None = None


class Service:
    def __init__(self, model: Model, metrics: Metrics, *, workers: int, int8: bool, poll_seconds: float) -> None:
        self.model, self._metrics, self._int8, self._poll_seconds = model, metrics, int8, poll_seconds
        self.started: Future[None] = Future()
        """Done when the first warming has ended, with its error if it failed."""
        self._unready: str | None = "The model is loading. Try again in a moment."
        self._complaint: str | None = None
        self._batcher = Batcher(self._answer, workers)
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="bertcl-watcher", daemon=True)
        metrics.revision.set_function(lambda: model.revision)
        metrics.stale.set_function(lambda: self._complaint is not None)

    def start(self) -> None:
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._batcher.close()
        if self.started.done():  # Until then it may be in a long download.
            self._watcher.join()

    def require_ready(self) -> None:
        if reason := self._unready:
            raise HTTPException(503, reason, {"Retry-After": "1"})

    async def ask(self, question: Question, items: Sequence[Any], characters: int) -> Sequence[Any]:
        self.require_ready()
        return await asyncio.wrap_future(self._batcher.submit(question, items, characters))

    def _answer(self, question: Question, items: Sequence[Any]) -> Sequence[Any]:
        whole_reviews, domain, floor, aspects = question
        results: Sequence[Any]
        if whole_reviews:
            results = self.model.analyze(items, domain, aspects=aspects, int8=self._int8, min_confidence=floor)
        else:
            results = self.model.predict(items, domain, int8=self._int8, min_confidence=floor)
        self._metrics.batches.observe(len(items))
        for name, count in Counter(result.domain for result in results).items():
            self._metrics.answers.labels(name).inc(count)
        return results

    def _watch(self) -> None:
        try:
            self._warm()
        except Exception as error:
            self._unready, self._complaint = f"The model could not be loaded. {error}", repr(error)
            self.started.set_exception(error)
        else:
            self.started.set_result(None)
        while not self._stopping.wait(self._poll_seconds):
            try:
                if self.model.refresh() or self._complaint:
                    self._warm()
                    log.info("Now serving revision %d.", self.model.revision)
                self._complaint = None
            except Exception as error:
                self._complain(error)

    def _warm(self) -> None:
        """Load the encoder and assemble the domains' networks, which their first requests would wait for."""
        names = list(self.model.domains)
        for name in names[:_WARMED_DOMAINS]:
            self.model.predict([_WARMING_ITEM], name, int8=self._int8)
        self._unready = None if names else "The model has no domain yet. Teach it one with `bertcl learn`."

    def _complain(self, error: Exception) -> None:
        """Log each fault once, though it is met at every look at the folder."""
        if repr(error) != self._complaint:
            log.warning("Staying at revision %d. %s", self.model.revision, error)
        self._complaint = repr(error)
