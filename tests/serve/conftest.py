import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from bertcl import Model
from bertcl.serve import create_app


def _until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


@contextmanager
def _serving(model, *, ready=True, **options):
    app = create_app(model, poll_seconds=0.02, **options)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                if ready:
                    app.state.started.result(60)
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def until():
    """Wait for a condition, and return its value."""
    return _until


@pytest.fixture(scope="module")
def model(model_dir):
    return Model.open(model_dir)


@pytest.fixture(scope="module")
def client(model):
    """A client of the server that tests share."""
    with _serving(model) as client:
        yield client


@pytest.fixture
def start():
    """Start a server of the test's own on loopback, and return a client of it."""
    with ExitStack() as stack:
        yield lambda model, **options: stack.enter_context(_serving(model, **options))
