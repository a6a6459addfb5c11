import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from bertcl import Model
from bertcl.serve import create_app


@contextmanager
def _running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _serving(model, *, ready=True, **options):
    with _running(app := create_app(model, poll_seconds=0.02, **options)) as client:
        if ready:
            app.state.started.result(60)
        yield client


@pytest.fixture
def run_app():
    """A context manager that serves any app on loopback, and gives a client of it."""
    return _running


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


@pytest.fixture
def visit(browser):
    """Open a server's page. The test fails if a script throws, or if anything is asked of another site."""
    faults = []

    def visit(client, width=1200):
        page, home = context.new_page(), str(client.base_url)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(home) or faults.append(sent.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(home)
        return page

    with browser.new_context() as context:
        yield visit
    assert faults == []
