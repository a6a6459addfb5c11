import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI, HTTPException
from fastapi.testclient import TestClient

from bertcl import BertclError, Model
from bertcl.serve import Limits, create_app, serve
from bertcl.serve.access import require_safe_address
from bertcl.serve.limits import Lane

TOKEN = "a-token-for-these-tests"
BODY = {"domain": "cameras", "items": [{"text": "the lens is great", "aspect": "lens"}]}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_answered(client, host):
    assert client.get("/v1/domains", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["example.test", "localhost.example.test", "127.0.0.1.example.test:80", "localhost:x"])
def test_other_host_headers_are_refused(client, host):
    assert {client.get(path, headers={"Host": host}).status_code for path in ("/", "/v1/domains")} == {403}


def test_only_the_servers_own_page_is_answered(client):
    origins = [str(client.base_url).rstrip("/"), "http://example.test", "http://127.0.0.1:1", "null"]
    statuses = [client.post("/v1/predict", json=BODY, headers={"Origin": each}).status_code for each in origins]
    assert statuses == [200, 403, 403, 403]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.test"])
def test_any_other_address_needs_a_token(model, monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to bind"))
    with pytest.raises(BertclError, match="BERTCL_TOKEN"):
        serve(model, host)
    require_safe_address(host, TOKEN)


@pytest.mark.parametrize("token", ["", "short", "sixteen with spaces", "é" * 20])
def test_a_weak_token_is_refused(model, token):
    with pytest.raises(BertclError, match="16 or more"):
        create_app(model, token=token)


def test_a_token_guards_all_but_the_page_and_the_probes(start, model):
    client = start(model, token=TOKEN)
    paths = client.get("/openapi.json").json()["paths"]
    private = [(method, path) for path in paths.keys() - {"/health", "/ready"} for method in paths[path]]
    assert len(private) == 8
    for method, path in private:
        assert paths[path][method]["security"]
        for header in (b"", b"Bearer", b"Bearer \xe9", f"Bearer {TOKEN}x", f"Basic {TOKEN}"):
            assert client.request(method, path, headers={"Authorization": header}).status_code == 401
    assert {client.get(path).status_code for path in ("/", "/page/main.js", "/health", "/ready")} == {200}
    proxied = {"Authorization": f"Bearer {TOKEN}", "Host": "example.test"}
    assert client.post("/v1/predict", json=BODY, headers=proxied).status_code == 200


@pytest.mark.parametrize(
    ("root", "prefix"), [("/", ""), ("/", "/"), ("/v", ""), ("/m", ""), ("/api", "/api"), ("/api", ""), ("/api/", "")]
)
def test_the_token_and_the_limits_hold_under_any_root_path(model, root, prefix):
    client = TestClient(create_app(model, token=TOKEN, limits=Limits(body_bytes=9)), root_path=root)
    url, bearer = f"http://testserver{prefix}", {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/v1/domains", "/metrics"):
        assert [client.get(url + path, headers=headers).status_code for headers in ({}, bearer)] == [401, 200]
    assert client.post(f"{url}/v1/predict", json=BODY, headers=bearer).status_code == 413
    assert client.get(f"{url}/health").status_code == 200


@pytest.mark.parametrize("header", ["X-Forwarded-For", "X-Forwarded-Host", "Forwarded", "X-Real-IP", "Via"])
def test_a_request_through_a_proxy_needs_a_token(model, header):
    for token, status in ((None, 403), (TOKEN, 200)):
        client = TestClient(create_app(model, token=token), "http://localhost")
        headers = {header: "192.0.2.1", "Authorization": f"Bearer {TOKEN}"}
        assert client.get("/v1/domains", headers=headers).status_code == status


@pytest.mark.parametrize(("peer", "status"), [("192.0.2.1", 403), ("::1", 200), ("::ffff:127.0.0.1", 200)])
def test_without_a_token_the_app_answers_only_this_machine_wherever_it_is_bound(model, peer, status):
    client = TestClient(create_app(model), "http://localhost", client=(peer, 1))
    assert client.get("/v1/domains").status_code == status


def test_an_app_that_is_mounted_in_another_gets_ready(model, until):
    (outer := FastAPI()).mount("/reviews", create_app(model, poll_seconds=3600))
    with TestClient(outer, "http://localhost") as client:
        until(lambda: client.get("/reviews/ready").status_code == 200)
        assert client.post("/reviews/v1/predict", json=BODY).json()["predictions"][0]["label"] == "positive"


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(start, model):
    client = start(model, limits=Limits(body_bytes=200, file_bytes=400))
    assert client.post("/v1/predict", content=b" " * 201).status_code == 413
    assert client.post("/v1/analyze", content=iter([b" " * 150] * 2)).status_code == 413
    assert client.post("/v1/read", content=b"a" * 401).status_code == 413
    assert client.post("/v1/predict", json=BODY).status_code == 200


def test_a_full_queue_sheds_requests_and_recovers(start, model_dir, until):
    model, free = Model.open(model_dir), threading.Event()
    client, predict = start(model, limits=Limits(queue=4), workers=1), model.predict
    model.predict = lambda *arguments, **options: free.wait(60) and predict(*arguments, **options)
    bodies = [BODY, BODY, BODY | {"items": [{"text": "", "aspect": "lens"}]}, BODY]
    with ThreadPoolExecutor(4) as pool:
        waiting = [pool.submit(client.post, "/v1/predict", json=body) for body in bodies]
        until(lambda: "bertcl_queue_requests 4.0" in client.get("/metrics").text)
        shed = client.post("/v1/predict", json=BODY)
        assert client.get("/health").status_code == 200
        free.set()
    assert (shed.status_code, shed.headers["Retry-After"]) == (429, "1")
    assert [each.result().status_code for each in waiting] == [200, 200, 422, 200]
    assert "Item 1 " in waiting[2].result().json()["detail"]
    assert client.post("/v1/predict", json=BODY).status_code == 200


def test_a_stalled_upload_gives_up_its_place(start, model):
    client = start(model, limits=Limits(body_seconds=0.05))
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
        connection.sendall(b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert "bertcl_queue_requests 0.0" in client.get("/metrics").text


def test_a_few_large_bodies_fill_the_queue_for_all_but_small_ones():
    lane = Lane(requests=100, body_bytes=100)
    with lane.place() as late:
        with lane.place() as a, lane.place() as b, lane.place() as c, lane.place() as d:
            for body in (a, b, c, d):
                lane.receive(body, bytes(100))
            lane.receive(late, b"x")
            with pytest.raises(HTTPException, match="429"):
                lane.receive(late, b"y")
        lane.receive(late, b"y")
    assert late == b"xy"
