"""What every request passes through. A refusal comes before the body is parsed, so it costs almost nothing."""

import asyncio
import logging
import re
import time
import traceback
from collections.abc import Mapping

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette._utils import get_route_path
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bertcl.serve import access
from bertcl.serve.limits import Lane
from bertcl.serve.metrics import Metrics

log = logging.getLogger(__name__)

_PUBLIC = re.compile(r"/?|/health|/ready|/openapi\.json|/page/.*")  # Any other path needs the token.
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Gate:
    """ASGI middleware. `lanes` has the lane of each path that takes a body."""

    def __init__(
        self, app: ASGIApp, token: str | None, lanes: Mapping[str, Lane], body_seconds: float, metrics: Metrics
    ) -> None:
        self._app, self._token, self._lanes, self._metrics = app, token, lanes, metrics
        self._body_seconds = body_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, start = get_route_path(scope), time.perf_counter()  # the path as the router sees it

        async def respond(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                route = path if path in self._lanes else "other"  # a client must not be able to add series
                self._metrics.responded(route, message["status"], time.perf_counter() - start)
            await send(message)

        try:
            return await self._admit(Request(scope, receive), path, respond)
        except ClientDisconnect:
            return None
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        except Exception as error:
            # Its message may quote a review, so only its type and its place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error("Unexpected %s at:\n%s", type(error).__name__, place.rstrip())
            response = JSONResponse({"detail": "The server failed. Its log says where."}, 500)
        return await response(scope, receive, respond)

    async def _admit(self, request: Request, path: str, send: Send) -> None:
        if self._token is None:
            access.check_local(request)
        elif not _PUBLIC.fullmatch(path):
            access.check_token(request.headers, self._token)
        if (lane := self._lanes.get(path)) is None:
            return await self._app(request.scope, request.receive, send)

        lane.check_size(int(request.headers.get("content-length", 0)))
        with lane.place() as body:
            try:
                async with asyncio.timeout(self._body_seconds):
                    async for chunk in request.stream():
                        lane.receive(body, chunk)
            except TimeoutError:
                raise HTTPException(408, f"The body took over {self._body_seconds:g} seconds. Send it again.") from None
            unread = [{"type": "http.request", "body": bytes(body)}]

            async def replay() -> Message:
                return unread.pop() if unread else await request.receive()

            return await self._app(request.scope, replay, send)
