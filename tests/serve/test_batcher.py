import threading

import pytest

from bertcl.serve.batcher import Batcher


@pytest.fixture
def run():
    """Queue jobs behind a busy worker, and return the calls that were made and the jobs' futures."""

    def run(*jobs, cancel=()):
        calls, busy, free = [], threading.Event(), threading.Event()

        def answer(question, items):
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


def test_a_long_request_runs_alone(run):
    calls, _ = run(("a", [1], 1), ("a", [2], 10**6), ("a", [4], 1))
    assert calls == [("a", [1, 4]), ("a", [2])]


def test_one_bad_request_does_not_fail_the_others(run):
    _, (before, bad, after) = run(("a", [1], 1), ("a", [2, 0], 1), ("a", [4], 1))
    assert (before.result(), after.result()) == ([1], [0.25])
    assert isinstance(bad.exception(), ZeroDivisionError)


def test_a_cancelled_request_is_skipped(run):
    calls, futures = run(("a", [1], 1), ("a", [2], 1), cancel=[0])
    assert calls == [("a", [2])]
    assert futures[1].result() == [0.5]
