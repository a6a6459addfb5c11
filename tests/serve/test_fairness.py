"""Long requests beside short ones, through the whole server. Order is checked here, and time in benchmarks/."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bertcl import Model

SHORT = {"items": [{"text": "the pool is awful"}]}
HUGE = "the room is great. the pool is awful. " * 600


@pytest.fixture
def watched(model_dir):
    """A model that counts the slices of long requests, and calls its `in_slice` in each."""
    model = Model.open(model_dir)
    analyze, model.slices, model.ended = model.analyze, [], threading.Event()

    def watch(texts, *arguments, progress, **options):
        def step(*where):
            progress(*where)
            model.slices.append(texts[0][0])
            model.in_slice()

        try:
            return analyze(texts, *arguments, progress=progress and step, **options)
        finally:
            if progress:
                model.ended.set()

    model.analyze = watch
    return model


def queued(client, count):
    return f"bertcl_queue_requests {count}.0" in client.get("/metrics").text


def test_a_short_request_is_answered_in_the_middle_of_two_huge_texts(start, watched, model, until):
    client, answered = start(watched, workers=1), threading.Event()
    watched.in_slice = lambda: answered.wait(0.2)
    texts = [f"{mark} {HUGE}" for mark in "ab"]
    with ThreadPoolExecutor(2) as pool:
        huge = [pool.submit(client.post, "/v1/analyze", json={"items": [{"text": text}]}) for text in texts]
        until(lambda: set(watched.slices) == {"a", "b"})
        assert client.post("/v1/analyze", json=SHORT).status_code == 200
        before = len(watched.slices)
        answered.set()
    assert set(watched.slices[before:]) == {"a", "b"}
    (answer,), (expected,) = huge[0].result().json()["analyses"], model.analyze(texts[0])
    found = [(each["start"], each["label"]) for each in answer["aspects"]]
    assert found == [(each.start, each.label) for each in expected.aspects] != []


def test_the_work_of_a_client_that_has_gone_is_dropped(start, watched, until):
    client, noticed = start(watched), threading.Event()
    watched.in_slice = lambda: noticed.wait(60)
    body = json.dumps({"items": [{"text": HUGE}]})
    head = f"POST /v1/analyze HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        connection.sendall(f"{head}Content-Type: application/json\r\n\r\n{body}".encode())
        until(lambda: watched.slices)
    until(lambda: queued(client, 0))
    noticed.set()
    assert watched.ended.wait(60)
    assert len(watched.slices) == 1
    assert "bertcl_answers_total{" not in client.get("/metrics").text


def test_requests_for_different_domains_share_a_call_and_an_unknown_one_fails_alone(start, model_dir, until):
    model, calls, free = Model.open(model_dir), [], threading.Event()
    client, predict, item = start(model, workers=1), model.predict, {"text": "the lens is great", "aspect": "lens"}

    def held(items, domains, **options):
        calls.append(domains)
        return free.wait(60) and predict(items, domains, **options)

    model.predict, asked = held, []
    with ThreadPoolExecutor(4) as pool:
        for name in ("cameras", "hotels", "shoes", "cameras"):
            asked.append(pool.submit(client.post, "/v1/predict", json={"domain": name, "items": [item]}))
            until(lambda: calls and queued(client, len(asked)))
        free.set()
    assert sorted(calls[1]) == ["cameras", "hotels", "shoes"]
    assert [each.result().status_code for each in asked] == [200, 200, 422, 200]
    assert asked[1].result().json()["predictions"][0]["domain"] == "hotels"
