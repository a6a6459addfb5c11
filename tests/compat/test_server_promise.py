"""Every route, and the keys of what it takes and gives."""

import pytest
from fastapi.testclient import TestClient

from bertcl import Model
from bertcl.serve import Limits, create_app

TOKEN = "sixteen-characters"
TEXT = "the lens is great"
METRICS = "requests_total request_seconds answers_total batch_items queue_requests revision stale"


def has(found, keys):
    assert set(keys.split()) <= set(found)


@pytest.fixture(scope="module")
def client(shop):
    app = create_app(Model.open(shop, revision=2), token=TOKEN, limits=Limits(body_bytes=9000, items=2, queue=9))
    with TestClient(app, base_url="http://localhost", headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        app.state.started.result(60)
        yield client


def test_answers(client):
    asked = {"domain": "cameras", "min_confidence": 0.1}
    items = [{"text": TEXT, "aspect": "lens", "start": 4, "end": 8}]
    (answer,) = client.post("/v1/predict", json=asked | {"items": items}).json()["predictions"]
    has(answer, "text aspect domain label scores revision flags blended_with")
    body = asked | {"items": [{"text": TEXT}], "aspects": ["optics"]}
    (review,) = client.post("/v1/analyze", json=body).json()["analyses"]
    has(review, "text domain aspects revision flags")
    has(review["aspects"][0], "aspect start end label scores")
    metrics = client.get("/metrics").text
    assert [name for name in METRICS.split() if f"\nbertcl_{name}" not in metrics] == []


def test_descriptions(client):
    listed = client.get("/v1/domains").json()
    assert listed["revision"] == 2
    has(listed["domains"][0], "name labels rows held_out pinned extracts categories revision size draws_on units")
    about = client.get("/v1/about").json()
    has(about, "version preset limits")
    has(about["limits"], "body_bytes items queue file_bytes file_rows body_seconds")
    assert [about["limits"][name] for name in ("body_bytes", "items", "queue")] == [9000, 2, 9]
    assert client.get("/health").json()["status"] == client.get("/ready").json()["status"] == "ok"
    assert client.get("/").headers["content-type"].startswith("text/html")
    paths = client.get("/openapi.json").json()["paths"]
    has(paths, "/v1/predict /v1/analyze /v1/domains /v1/about /v1/read /v1/write /health /ready /metrics")
    options = [each["name"] for each in paths["/v1/read"]["post"]["parameters"]]
    has(options, "name kind text aspect header delimiter sheet encoding format")


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_files(client, format):
    sheet = {"format": format, "columns": ["text", "aspect", "month"], "rows": [[TEXT, "lens", "May"]]}
    content = client.post("/v1/write", json=sheet).content
    found = client.post("/v1/read", params={"name": f"rows.{format}", "kind": "aspects"}, content=content).json()
    has(found, "kind columns rows notes")
    (row,) = found["rows"]
    has(row, "text aspect cells item error")
    has(row["item"], "text aspect start end")
    assert (row["text"], row["cells"]) == (TEXT, ["May"])


def test_refusals(client):
    refusals = {
        401: client.get("/v1/domains", headers={"Authorization": ""}),
        413: client.post("/v1/analyze", json={"items": [{"text": "x" * 9000}]}),
        422: client.post("/v1/analyze", json={"items": [{"text": TEXT}] * 3}),
    }
    for status, response in refusals.items():
        assert response.status_code == status and isinstance(response.json()["detail"], str)


def test_the_app_runs_in_a_server_of_ones_own(shop):
    app = create_app(Model.open(shop), limits=Limits(file_rows=100_000))
    with TestClient(app, base_url="http://localhost") as client:
        assert client.get("/v1/about").json()["limits"]["file_rows"] == 100_000
        app.state.started.result(60)
        assert client.get("/ready").status_code == 200
