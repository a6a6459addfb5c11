"""A model at work: warmed before its first request, and kept at its folder's current revision."""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from bertcl.core.results import OnProgress
from bertcl.model import Model
from bertcl.serve.batcher import Batcher
from bertcl.serve.metrics import Metrics

log = logging.getLogger(__name__)

_WARMED_DOMAINS = 24
_LOADING_SECONDS = 30
_WARMING_ITEM = ("The room was clean.", "room")


class Question(NamedTuple):
    """Requests can share a batch if they agree on all of this."""

    whole_reviews: bool
    domain: str | None
    min_confidence: float
    aspects: tuple[str, ...] | None = None
    has_domains: bool = False
    """Each item is an (example, domain) pair, so that requests for any domains can share a pass of the encoder."""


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
        if not self._watcher.ident:
            self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._batcher.close()
        # A process that exits while a thread is in torch aborts. One that is in a long download may be left.
        self._watcher.join(None if self.started.done() else _LOADING_SECONDS)

    def require_ready(self) -> None:
        self.start()  # An app that is mounted in another has no lifespan to start it.
        if reason := self._unready:
            raise HTTPException(503, reason, {"Retry-After": "1"})

    async def ask(self, request: Request, question: Question, items: Sequence[Any], characters: int) -> Sequence[Any]:
        """The answers, unless the client goes first. `characters` measures the work."""
        self.require_ready()
        answers = asyncio.wrap_future(self._batcher.submit(question, items, characters))
        gone = asyncio.ensure_future(request.receive())  # After the body, the only message is that it has gone.
        either: list[asyncio.Future[Any]] = [answers, gone]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not answers.done():
                raise ClientDisconnect
            return answers.result()
        finally:
            answers.cancel()
            gone.cancel()

    def _answer(self, question: Question, items: Sequence[Any], progress: OnProgress | None) -> Sequence[Any]:
        whole_reviews, domain, floor, aspects, has_domains = question
        options: dict[str, Any] = {"int8": self._int8, "min_confidence": floor, "progress": progress}
        results: Sequence[Any]
        if whole_reviews:
            results = self.model.analyze(items, domain, aspects=aspects, **options)
        elif has_domains:
            results = self.model.predict([item for item, _ in items], [name for _, name in items], **options)
        else:
            results = self.model.predict(items, domain, **options)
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
        names: list[str | None] = [*self.model.names] or [None] * (self.model.settings["start"] == "ready")
        for name in names[:_WARMED_DOMAINS]:
            if name is None or not self.model.domain(name).damaged:
                self.model.predict([_WARMING_ITEM], name, int8=self._int8)
        self._unready = None if names else "The model has no domain yet. Teach it one with `bertcl learn`."

    def _complain(self, error: Exception) -> None:
        """Log each fault once, though it is met at every look at the folder."""
        if repr(error) != self._complaint:
            log.warning("Staying at revision %d. %s", self.model.revision, error)
        self._complaint = repr(error)
