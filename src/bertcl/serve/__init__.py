"""One process that answers for every domain of a model: an HTTP API, and a page that uses it."""

from bertcl.errors import require

require("serve", "fastapi", "prometheus_client", "uvicorn")

from bertcl.serve.app import create_app  # noqa: E402
from bertcl.serve.limits import Limits  # noqa: E402
from bertcl.serve.server import serve  # noqa: E402

__all__ = ["Limits", "create_app", "serve"]
