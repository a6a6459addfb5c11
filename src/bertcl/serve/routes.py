"""The HTTP API. Each docstring here is shown in the OpenAPI description."""

from collections.abc import Sized
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, File, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.model import Model
from bertcl.output.writers import to_json
from bertcl.report.vectors import vectors_of
from bertcl.serve import files, schemas
from bertcl.serve.limits import Limits
from bertcl.serve.metrics import Metrics
from bertcl.serve.reports import write_report
from bertcl.serve.service import Question, Service

_BINARY = "application/octet-stream"
_BYTES = {"content": {_BINARY: {"schema": {"type": "string", "format": "binary"}}}}
_REFUSALS = {
    400: "The body is not text.",
    401: "The token is missing or wrong.",
    403: "The server has no token, and the request is not from this machine.",
    408: "The body took too long to arrive.",
    413: "The body is too large.",
    422: "The request cannot be answered as it is.",
    429: "The queue is full.",
    503: "The model is not ready.",
}


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": schemas.Problem, "description": _REFUSALS[status]} for status in statuses}


def answering(service: Service, limits: Limits) -> APIRouter:
    router = APIRouter(responses=_refusals(*_REFUSALS))

    def require_few(items: Sized) -> None:
        if len(items) > limits.items:
            raise DataError(f"The limit is {limits.items:,} items a request, not {len(items):,}. Send fewer at a time.")

    @router.post("/v1/predict")
    async def predict(request: Request, body: schemas.PredictRequest) -> schemas.Predictions:
        """The sentiment of each item's aspect, in order."""
        require_few(body.items)
        items: list[Any] = [Example(item.text, item.aspect, start=item.start, end=item.end) for item in body.items]
        question = Question(False, body.domain, body.min_confidence)
        if body.domain and items:
            question, items = question._replace(domain=None, has_domains=True), [(each, body.domain) for each in items]
        characters = sum(len(item.text) + len(item.aspect) for item in body.items)
        return schemas.Predictions(predictions=list(await service.ask(request, question, items, characters)))

    @router.post("/v1/analyze", response_model_exclude_unset=True)
    async def analyze(request: Request, body: schemas.AnalyzeRequest) -> schemas.Analyses:
        """The opinions and aspects of each review, in order. Offsets count code points, end exclusive."""
        require_few(body.items)
        texts = [item.text for item in body.items]
        question = Question(True, body.domain, body.min_confidence, tuple(body.aspects) if body.aspects else None)
        characters = sum(len(text) + len(aspect) for text in texts for aspect in body.aspects or [""])
        answers = schemas.Analyses(analyses=(analyses := list(await service.ask(request, question, texts, characters))))
        if body.vectors:
            answers.vectors = list(map(vectors_of, analyses))
        return answers

    return router


def describing(service: Service, limits: Limits, metrics: Metrics) -> APIRouter:
    router, model = APIRouter(responses=_refusals(401, 403)), service.model

    @router.get("/v1/domains")
    def domains() -> schemas.Domains:
        """What the model has learned, in the order in which it did."""
        return schemas.Domains(revision=model.revision, domains=list(model.domains.values()))

    @router.get("/v1/about")
    def about() -> schemas.About:
        """The server's version and limits, and the model's preset."""
        return schemas.About(version=version("bertcl"), preset=model.settings["preset"], limits=limits)

    @router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def prometheus() -> Response:
        """Metrics in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router


def probing(service: Service) -> APIRouter:
    router = APIRouter(responses=_refusals(403))

    @router.get("/health")
    async def health() -> schemas.Status:
        """The process is alive."""
        return schemas.Status()

    @router.get("/ready", responses=_refusals(503))
    async def ready() -> schemas.Status:
        """The encoder is loaded, and there is a domain to answer with."""
        service.require_ready()
        return schemas.Status()

    return router


def converting(model: Model, limits: Limits) -> APIRouter:
    router = APIRouter(responses=_refusals(400, 401, 403, 408, 413, 422, 429))

    @router.post("/v1/read", response_model=schemas.FileRows, openapi_extra={"requestBody": _BYTES})
    async def read(request: Request, options: Annotated[schemas.FileOptions, Query()]) -> Response:
        """The rows of the file in the body, which may be in any format that bertcl reads.

        The body may also be a form with `files`, as for /v1/report.
        """
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            async with request.form(max_files=2) as form:
                contents = [await each.read() for each in form.getlist("files") if not isinstance(each, str)]
        else:
            contents = [await request.body()]

        def convert() -> str:  # `to_json` copes with the broken characters that a bad row may hold.
            return to_json(files.read_file(contents or [b""], options, limits).model_dump())

        return Response(await run_in_threadpool(convert), media_type="application/json")

    @router.post("/v1/report", response_class=Response, responses={200: _BYTES})
    def report(
        uploads: Annotated[list[UploadFile], File(alias="files", description="The file, and after brat's its text.")],
        answers: Annotated[UploadFile, File(description="A line for each row of /v1/read: its answer, or null.")],
        options: Annotated[schemas.ReportOptions, Query()],
        topics: Annotated[UploadFile | None, File(description="A topic sheet to sort the opinions by.")] = None,
        baseline: Annotated[UploadFile | None, File(description="An earlier summary to compare with.")] = None,
    ) -> Response:
        """A file with its answers, or its findings, as the commands write them."""
        rows, _ = files.read_rows([each.file.read() for each in uploads], options, limits)
        given = {
            "topics": topics and files.topic_sheet(topics.file.read(), topics.filename or "topics"),
            "baseline": baseline and files.earlier_summary(baseline.file.read(), baseline.filename or "baseline"),
        }
        return Response(write_report(model, rows, answers.file, options, **given), media_type=_BINARY)

    @router.post("/v1/write", response_class=Response, responses={200: _BYTES})
    def write(sheet: schemas.Sheet) -> Response:
        """A table as a file, in which no cell can act as a formula."""
        disposition = f'attachment; filename="answers.{sheet.format}"'
        return Response(files.write_file(sheet), media_type=_BINARY, headers={"Content-Disposition": disposition})

    return router
