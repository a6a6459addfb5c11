"""Shares the workers among requests: short ones that ask the same question are joined, and long ones take turns.

Nothing waits for a batch to fill. A request that finds a worker idle is answered alone, and batches grow with the load.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from bertcl.core.results import OnProgress

Q = TypeVar("Q", bound=Hashable)

_BATCH_CHARACTERS = 8_000  # A larger batch is no faster, and delays whoever is next.
_LONG_AT_ONCE = 8  # Each holds its tokens in memory, and adds a turn to the wait of a short request.


@dataclass
class _Job(Generic[Q]):
    question: Q
    items: Sequence[Any]
    characters: int
    future: Future[Sequence[Any]] = field(default_factory=Future)


class Batcher(Generic[Q]):
    """`answer(question, items, progress)` gives one result for each item. Up to `workers` calls of it run at once.

    A long request is one call, so that it is answered as the library would, by one revision. The call is paused in
    `progress`, which cuts it into slices. Cancelling a request's future drops its work, at the next slice if it runs.
    """

    def __init__(self, answer: Callable[[Q, Sequence[Any], OnProgress | None], Sequence[Any]], workers: int) -> None:
        self._answer = answer
        self._waiting: list[_Job[Q]] = []
        self._lock = threading.Lock()
        self._workers = ThreadPoolExecutor(workers, "bertcl-worker")
        self._long = ThreadPoolExecutor(_LONG_AT_ONCE, "bertcl-long")

    def submit(self, question: Q, items: Sequence[Any], characters: int) -> Future[Sequence[Any]]:
        job = _Job(question, items, characters)
        if characters > _BATCH_CHARACTERS:
            self._long.submit(self._run_in_turns, job)
        else:
            with self._lock:
                self._waiting.append(job)
            self._workers.submit(self._work)
        return job.future

    def close(self) -> None:
        """Finish what is waiting."""
        self._long.shutdown()
        self._workers.shutdown()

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
            results = self._answer(batch[0].question, [item for job in batch for item in job.items], None)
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

    def _run_in_turns(self, job: _Job[Q]) -> None:
        """What comes before the first turn is tokenising, which cannot pause and so must not hold a worker."""
        turn = _Turn(self._workers)

        def pause(*_: object) -> None:
            turn.wait_for_next()
            if job.future.cancelled():
                raise CancelledError

        if job.future.cancelled():
            return
        try:  # The future stays pending to the end, since a running one cannot be cancelled.
            results = self._answer(job.question, job.items, pause)
        except Exception as error:
            if job.future.set_running_or_notify_cancel():
                job.future.set_exception(error)
        else:
            if job.future.set_running_or_notify_cancel():
                job.future.set_result(results)
        finally:
            turn.end()


class _Turn:
    """The loan of a worker's place to another thread. The worker sleeps until the turn ends."""

    def __init__(self, workers: ThreadPoolExecutor) -> None:
        self._workers, self._ended = workers, threading.Event()

    def wait_for_next(self) -> None:
        """Go to the back of the workers' queue."""
        self.end()
        begun, ended = threading.Event(), threading.Event()

        def lend() -> None:
            begun.set()
            ended.wait()

        self._workers.submit(lend)
        self._ended = ended
        begun.wait()

    def end(self) -> None:
        self._ended.set()
