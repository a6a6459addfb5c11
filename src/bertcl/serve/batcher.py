"""Joins waiting requests that ask the same question into one call of the model.

Nothing waits for a batch to fill. A request that finds a worker idle is answered alone, and batches grow with the load.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Q = TypeVar("Q", bound=Hashable)

_BATCH_CHARACTERS = 20_000  # A larger batch is no faster, and delays the first request in it.


@dataclass
class _Job(Generic[Q]):
    question: Q
    items: Sequence[Any]
    characters: int
    future: Future[Sequence[Any]] = field(default_factory=Future)


class Batcher(Generic[Q]):
    """`answer(question, items)` gives one result for each item. Up to `workers` calls of it run at once."""

    def __init__(self, answer: Callable[[Q, Sequence[Any]], Sequence[Any]], workers: int) -> None:
        self._answer = answer
        self._waiting: list[_Job[Q]] = []
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(workers, "bertcl-worker")

    def submit(self, question: Q, items: Sequence[Any], characters: int) -> Future[Sequence[Any]]:
        job = _Job(question, items, characters)
        with self._lock:
            self._waiting.append(job)
        self._pool.submit(self._work)
        return job.future

    def close(self) -> None:
        """Finish what is waiting."""
        self._pool.shutdown()

    def _work(self) -> None:
        if batch := [job for job in self._take() if job.future.set_running_or_notify_cancel()]:
            self._run(batch)

    def _take(self) -> list[_Job[Q]]:
        """The oldest job, so that none starves, and the others with its question that fit beside it."""
        batch: list[_Job[Q]] = []
        left, room = [], _BATCH_CHARACTERS
        with self._lock:
            for job in self._waiting:
                if not batch or (job.question == batch[0].question and job.characters <= room):
                    batch.append(job)
                    room -= job.characters
                else:
                    left.append(job)
            self._waiting = left
        return batch

    def _run(self, batch: list[_Job[Q]]) -> None:
        try:
            results = self._answer(batch[0].question, [item for job in batch for item in job.items])
        except Exception as error:
            if len(batch) == 1:
                batch[0].future.set_exception(error)
            else:
                for job in batch:  # Alone, only the request at fault fails, and its error counts its own items.
                    self._run([job])
            return
        start = 0
        for job in batch:
            job.future.set_result(results[start : start + len(job.items)])
            start += len(job.items)
