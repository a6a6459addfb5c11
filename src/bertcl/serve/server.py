"""Running the app in uvicorn."""

import logging
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from importlib.util import find_spec

import uvicorn
from fastapi import FastAPI

from bertcl import ready
from bertcl.core.errors import BertclError
from bertcl.model import Model
from bertcl.pipelines.labelling import Labelling
from bertcl.serve import access
from bertcl.serve.app import create_app, create_labelling_app
from bertcl.serve.limits import Limits

log = logging.getLogger(__name__)


def serve(
    model: Model,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    limits: Limits | None = None,
    workers: int = 2,
    int8: bool = False,
) -> None:
    """Serve `model` until interrupted. Any `host` but loopback needs a `token`. Port 0 takes any free one.

    Torch's threads are divided among the `workers`, since a small batch cannot keep many of them busy.
    """
    access.require_safe_address(host, token)
    app = create_app(model, token=token, limits=limits, workers=workers, int8=int8)
    server = _server(app)
    started: Future[None] = app.state.started

    with _listen(host, port) as listener:
        url = _url(host, listener)

        def announce(_: Future[None]) -> None:
            if started.exception():
                server.should_exit = True
            else:
                log.info("Serving revision %d at %s (Ctrl-C stops it)", model.revision, url)

        started.add_done_callback(announce)
        with _divided_threads(model, workers):
            server.run([listener])
    if started.done():
        started.result()


def serve_labelling(
    labelling: Labelling, host: str = "127.0.0.1", port: int = 8001, *, token: str | None = None
) -> None:
    """Serve the labelling page until interrupted. The address is guarded as `serve` guards it."""
    access.require_safe_address(host, token)
    app = create_labelling_app(labelling, token=token)
    with _listen(host, port) as listener:
        labelling.offer()  # A model that cannot suggest fails here, and not on the page.
        log.info("Label at %s (Ctrl-C stops it). Each decision is saved in %s", _url(host, listener), labelling.folder)
        _server(app).run([listener])


@contextmanager
def _divided_threads(model: Model, workers: int) -> Iterator[None]:
    if model.path == ready.FOLDER or not find_spec("torch"):
        yield
        return
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // workers))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, access_log=False, log_config=None, server_header=False, ws="none"))


def _url(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BertclError(
            f"Cannot listen on {host}, port {port}: {error.strerror or error}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, a response's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
