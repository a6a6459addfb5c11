"""One process that answers for every domain of a model: an HTTP API, and a page that uses it."""

from bertcl.core.errors import require

require("serve", "fastapi", "prometheus_client", "python_multipart", "uvicorn")

from bertcl.serve.app import create_app, create_labelling_app  # noqa: E402
from bertcl.serve.limits import Limits  # noqa: E402
from bertcl.serve.server import serve, serve_labelling  # noqa: E402

__all__ = ["Limits", "create_app", "create_labelling_app", "serve", "serve_labelling"]
