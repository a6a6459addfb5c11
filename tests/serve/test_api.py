import logging
from dataclasses import asdict

import pytest
import schemathesis
from hypothesis import HealthCheck, given, seed, settings, strategies
from prometheus_client.parser import text_string_to_metric_families
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)
from tiny import tiny_model, toy_rows

from bertcl import Example, Model

ITEM = {"text": "the lens is great", "aspect": "lens"}


def same(answer, result):
    """Whether a JSON value is a result of the library, to the tolerance that holds across batches."""
    if isinstance(result, dict):
        return answer.keys() == result.keys() and all(same(answer[key], result[key]) for key in result)
    if isinstance(result, list | tuple):
        return len(answer) == len(result) and all(map(same, answer, result))
    return answer == (pytest.approx(result, abs=1e-5) if isinstance(result, float) else result)


@pytest.mark.parametrize("options", [{"domain": "cameras"}, {"domain": "hotels", "min_confidence": 1.0}, {}])
def test_predict_gives_the_librarys_answers(client, model, options):
    rows = [*toy_rows(count=5), Example("lens great but other lens awful", "lens", start=21, end=25)]
    response = client.post("/v1/predict", json={"items": list(map(asdict, rows))} | options)
    assert same(response.json(), {"predictions": list(map(asdict, model.predict(rows, **options)))})


@pytest.mark.parametrize("options", [{"domain": "hotels"}, {"min_confidence": 1.0}, {}])
def test_analyze_gives_the_librarys_answers(client, model, options):
    texts = ["😀 ! the room is great. the pool is awful", "", "the lens is poor. " * 200]
    expected = model.analyze(texts, **options)
    response = client.post("/v1/analyze", json={"items": [{"text": text} for text in texts]} | options)
    assert expected[0].aspects
    assert same(response.json(), {"analyses": [review.to_json() for review in expected]})


def test_analyze_answers_for_categories(start, tmp_path, encoder_dir):
    model = tiny_model(tmp_path, encoder_dir)
    rows = [
        {"text": row.text, "category": "optics" if row.aspect in ("lens", "zoom") else "power", "label": row.label}
        for row in toy_rows(count=32)
    ]
    model.learn("cameras", rows, epochs=1)
    body = {"items": [{"text": "the lens is great"}], "aspects": ["power", "optics"]}
    (answer,) = start(model).post("/v1/analyze", json=body).json()["analyses"]
    assert [each["aspect"] for each in answer["aspects"]] == ["power", "optics"]
    assert same(answer, model.analyze("the lens is great", aspects=["power", "optics"])[0].to_json())


def test_int8_is_passed_on(start, model):
    (answer,) = start(model, int8=True).post("/v1/predict", json={"items": [ITEM]}).json()["predictions"]
    assert answer["scores"] == model.predict([ITEM], int8=True)[0].scores != model.predict([ITEM])[0].scores


def test_domains_are_listed_in_order(client, model):
    expected = {"revision": model.revision, "domains": list(map(asdict, model.domains.values()))}
    assert same(client.get("/v1/domains").json(), expected)


def test_no_items_get_no_answers(client):
    assert client.post("/v1/predict", json={"items": []}).json() == {"predictions": []}
    assert client.post("/v1/analyze", json={"items": []}).json() == {"analyses": []}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("predict", {"domain": "shoes", "items": [ITEM]}, "It knows: 'cameras', 'hotels'"),
        ("predict", {"domian": "cameras", "items": [ITEM]}, "domian"),
        ("predict", {"items": [ITEM, {"text": " ", "aspect": "lens"}]}, "Item 2"),
        ("predict", {"items": [{"text": "no aspect"}]}, "items.0.aspect"),
        ("predict", {"items": [ITEM], "min_confidence": 2}, "min_confidence"),
        ("predict", {"items": [ITEM] * 257}, "256 items"),
        ("analyze", {"items": [ITEM] * 257}, "256 items"),
        ("analyze", {"items": [ITEM], "aspects": ["price"]}, "no category 'price'"),
    ],
)
def test_a_mistake_is_explained(client, path, body, cause):
    response = client.post(f"/v1/{path}", json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        rb'{"items": [{"text": "\ud83d", "aspect": "x"}]}',
        rb'{"items": [], "\ud83d": 1}',
        b'{"items": [], "min_confidence": NaN}',
    ],
    ids=lambda content: repr(content[:30]),
)
@pytest.mark.parametrize("path", ["predict", "analyze"])
def test_a_broken_body_is_refused(client, path, content):
    response = client.post(f"/v1/{path}", content=content, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422)
    assert isinstance(response.json()["detail"], str)


def test_metrics_count_answers_and_refusals(start, model):
    client = start(model)
    client.post("/v1/predict", json={"domain": "cameras", "items": [ITEM] * 3})
    client.post("/v1/predict", json={})
    client.get("/no-such-page")
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["bertcl_answers_total", "cameras"] == 3
    assert samples["bertcl_requests_total", "/v1/predict", "200"] == 1
    assert samples["bertcl_requests_total", "/v1/predict", "422"] == 1
    assert samples["bertcl_requests_total", "other", "404"] == 1
    assert samples["bertcl_revision",] == model.revision


def test_a_crash_does_not_log_the_review(start, model_dir, caplog):
    def crash(items, *_, **__):
        raise RuntimeError(items[0].text)

    model = Model.open(model_dir)
    client = start(model)
    model.predict = crash
    with caplog.at_level(logging.DEBUG):
        response = client.post("/v1/predict", json={"items": [ITEM]})
    assert response.status_code == 500
    assert "RuntimeError" in caplog.text
    assert ITEM["text"] not in caplog.text + response.text


@pytest.mark.filterwarnings("ignore::bertcl.BertclWarning")
def test_generated_requests_get_described_responses_and_no_5xx(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    checks = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
    statuses = set()

    @seed(0)
    @settings(max_examples=12, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(data=strategies.data())
    def probe(cases, data):
        response = data.draw(cases).call_and_validate(base_url=str(client.base_url), checks=checks)
        statuses.add(response.status_code)

    for operation in (result.ok() for result in schema.get_all_operations()):
        for mode in (
            schemathesis.GenerationMode if operation.method == "post" else [schemathesis.GenerationMode.POSITIVE]
        ):
            probe(operation.as_strategy(generation_mode=mode))
    assert {200, 422} <= statuses
