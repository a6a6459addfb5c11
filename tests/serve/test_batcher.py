import threading

import pytest

from bertcl.serve.batcher import Batcher

LONG = 10**6


@pytest.fixture
def run():
    """Queue jobs behind a busy worker, and return the calls that were made and the jobs' futures."""

    def run(*jobs, cancel=()):
        calls, busy, free = [], threading.Event(), threading.Event()

        def answer(question, items, _):
            if question == "hold":
                busy.set()
                free.wait(60)
                return []
            calls.append((question, items))
            return [1 / item for item in items]

        batcher = Batcher(answer, workers=1)
        batcher.submit("hold", [], 0)
        busy.wait(60)
        futures = [batcher.submit(*job) for job in jobs]
        for index in cancel:
            futures[index].cancel()
        free.set()
        batcher.close()
        return calls, futures

    return run


def test_like_questions_share_a_call_and_the_oldest_goes_first(run):
    calls, futures = run(("a", [1, 2], 1), ("b", [4], 1), ("a", [], 0), ("a", [5], 1))
    assert calls == [("a", [1, 2, 5]), ("b", [4])]
    assert [future.result() for future in futures] == [[1, 0.5], [0.25], [], [0.2]]


def test_a_batch_is_bounded(run):
    calls, _ = run(("a", [1], 5000), ("a", [2], 5000), ("a", [4], 1))
    assert calls == [("a", [1, 4]), ("a", [2])]


def test_one_bad_request_does_not_fail_the_others(run):
    _, (before, bad, after) = run(("a", [1], 1), ("a", [2, 0], 1), ("a", [4], 1))
    assert (before.result(), after.result()) == ([1], [0.25])
    assert isinstance(bad.exception(), ZeroDivisionError)


def test_a_cancelled_request_is_skipped(run):
    calls, futures = run(("a", [1], 1), ("a", [2], 1), cancel=[0])
    assert calls == [("a", [2])]
    assert futures[1].result() == [0.5]


@pytest.fixture
def slices():
    """A batcher with one worker, whose items are functions. A long request calls one in each of its slices."""

    def answer(_, items, progress):
        results = []
        for done, item in enumerate(items):
            if progress:
                progress("", done, len(items))
            results.append(item())
        return results

    batcher = Batcher(answer, workers=1)
    yield batcher
    batcher.close()


def test_a_short_request_waits_for_one_slice_of_a_long_one(slices):
    order = []

    def arrive():
        slices.submit("a", [lambda: order.append("short")], 1)
        order.append("first slice")

    slices.submit("a", [arrive, lambda: order.append("second slice")], LONG).result(60)
    assert order == ["first slice", "short", "second slice"]


def test_a_cancelled_long_request_stops_at_its_next_slice_and_frees_the_worker(slices):
    running, cancelled, later = threading.Event(), threading.Event(), []
    long = slices.submit("a", [lambda: (running.set(), cancelled.wait(60)), lambda: later.append(1)], LONG)
    running.wait(60)
    assert long.cancel()
    cancelled.set()
    assert slices.submit("a", [lambda: "next"], LONG).result(60) == ["next"]
    slices.close()
    assert later == []


def test_a_long_request_that_fails_says_why_and_frees_the_worker(slices):
    assert isinstance(slices.submit("a", [lambda: 1 / 0], LONG).exception(60), ZeroDivisionError)
    assert slices.submit("a", [lambda: "next"], 1).result(60) == ["next"]
