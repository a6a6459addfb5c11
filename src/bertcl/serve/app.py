"""The parts of the server, put together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.types import Lifespan

from bertcl.core.errors import BertclError, DataError, ModelError
from bertcl.model import Model
from bertcl.output.writers import to_json
from bertcl.pipelines.labelling import Labelling
from bertcl.serve import access, routes
from bertcl.serve.gate import Gate
from bertcl.serve.labelling import labelling_routes
from bertcl.serve.limits import Lane, Limits
from bertcl.serve.metrics import Metrics
from bertcl.serve.service import Service

_PAGE = Path(__file__).parent / "page"
_FILES_AT_ONCE = 2
_ANSWERS_PER_BYTE = 6  # As JSON, the answers are several times the size of their reviews.


def create_app(
    model: Model,
    *,
    token: str | None = None,
    limits: Limits | None = None,
    workers: int = 2,
    int8: bool = False,
    poll_seconds: float = 1.0,
) -> FastAPI:
    """An ASGI app that serves `model`, and looks for a new revision of it every `poll_seconds`.

    Without a `token`, it answers only this machine. `workers` is the number of batches that run at once.
    """
    access.require_sound_token(token)
    limits, metrics = limits or Limits(), Metrics()
    service = Service(model, metrics, workers=workers, int8=int8, poll_seconds=poll_seconds)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        service.stop()

    app = _app_with_page("index.html", lifespan)
    app.state.started = service.started

    # The gate checks the token. This only declares it in the OpenAPI description.
    bearer = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(routes.answering(service, limits), dependencies=bearer)
    app.include_router(routes.describing(service, limits, metrics), dependencies=bearer)
    app.include_router(routes.converting(model, limits), dependencies=bearer)
    app.include_router(routes.probing(service))

    answers, files = Lane(limits.queue, limits.body_bytes), Lane(_FILES_AT_ONCE, limits.file_bytes)
    metrics.queue.set_function(lambda: answers.requests)
    lanes = {"/v1/predict": answers, "/v1/analyze": answers, "/v1/read": files, "/v1/write": files}
    lanes["/v1/report"] = Lane(_FILES_AT_ONCE, _ANSWERS_PER_BYTE * limits.file_bytes)
    app.add_middleware(Gate, token=token, lanes=lanes, body_seconds=limits.body_seconds, metrics=metrics)
    return app


def create_labelling_app(labelling: Labelling, *, token: str | None = None) -> FastAPI:
    """An ASGI app with the labelling page. Without a `token`, it answers only this machine."""
    access.require_sound_token(token)
    app, limits = _app_with_page("label.html"), Limits()
    app.include_router(router := labelling_routes(labelling))
    lane = Lane(limits.queue, limits.file_bytes)
    lanes = {route.path: lane for route in router.routes if isinstance(route, APIRoute)}
    app.add_middleware(Gate, token=token, lanes=lanes, body_seconds=limits.body_seconds, metrics=Metrics())
    return app


def _app_with_page(name: str, lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    app = FastAPI(
        title="bertcl",
        version=version("bertcl"),
        lifespan=lifespan,
        docs_url=None,  # Both viewers load their scripts from another site.
        redoc_url=None,
        telemetry={"logs": False},  # It would record the input that failed validation.
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_exception_handler(BertclError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may call it plain text, which browsers refuse.
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / name)

    return app


async def _explain(_: Request, error: Exception) -> Response:
    """Every refusal has one shape: a sentence in `detail`."""
    detail = str(error)
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:3]
        detail = " ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in faults)
        if faults[0]["loc"][0] == "body":
            detail += " Send JSON, with Content-Type: application/json, as /openapi.json describes."
    status = 503 if isinstance(error, ModelError) else 422
    problem: dict[str, object] = {"detail": detail}
    if isinstance(error, DataError) and error.columns:
        problem["columns"] = error.columns
    return Response(to_json(problem), status, media_type="application/json")
