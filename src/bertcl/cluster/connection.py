"""Joining a cluster that is already running, and spreading jobs over it."""

import logging
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit

from bertcl.core.errors import BertclError, require

Job = TypeVar("Job")
Result = TypeVar("Result")

_SECONDS_TO_ANSWER = 5
# Ray reads these as it is imported. By default it tries an address 20 times, which takes many minutes.
_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_NUM_REDIS_GET_RETRIES": "1"}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be a driver of the cluster whose head is at HOST:PORT, or with "auto", of the one that this machine is in."""
    require("ray", "ray")
    environment = dict(_ENVIRONMENT)
    if address != "auto" and _reach(address):
        # Otherwise Ray swaps a loopback address for the one that routes to a public DNS server.
        environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    for name, value in environment.items():
        os.environ.setdefault(name, value)

    import ray
    from ray.exceptions import RayError, RayTaskError

    is_ours = not ray.is_initialized()
    if not is_ours and address not in ("auto", current := ray.get_runtime_context().gcs_address):
        raise BertclError(f"This process is already connected to Ray at {current}. Give that address, or 'auto'.")
    try:
        if is_ours:
            _join(address)
        yield
    except RayError as error:
        if isinstance(error, RayTaskError):
            if isinstance(error.cause, BertclError):
                raise error.cause from None
            if not isinstance(error.cause, ImportError):
                raise
        cause = str(error).strip().rpartition("\n")[2]
        raise BertclError(
            f"The work on the Ray cluster at {address} stopped: {cause}\n"
            "Check that its nodes are up, have memory to spare, and have the same bertcl installed."
        ) from error
    finally:
        if is_ours:
            ray.shutdown()


def spread(address: str, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """`function(job)` for each job, in the order in which they finish. A job whose worker dies starts again.

    If a job raises an error, the others still finish and are yielded before it is raised here.
    """
    with connected(address):
        import ray

        # The wrapper lets `function` be any callable: Ray takes only plain functions and classes.
        remote: Any = ray.remote(num_cpus=1)(lambda job: function(job))
        waiting, errors = [remote.remote(job) for job in jobs], []
        while waiting:
            (finished,), waiting = ray.wait(waiting)
            try:
                result = ray.get(finished)
            except ray.exceptions.RayError as error:
                errors.append(error)
            else:
                yield result
        if errors:
            raise errors[0]


def _join(address: str) -> None:
    import ray
    from ray.exceptions import RayError

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, RayError) as error:
        raise BertclError(
            f"Cannot join a Ray cluster at {address}: {error}\nRun this on one of its nodes, with the same "
            "versions of Python and Ray. `ray start --address HOST:PORT --num-cpus 0` makes this machine one."
        ) from error


def _reach(address: str) -> bool:
    """Refuse an address at which nothing listens, and say whether it is a loopback address."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port or "/" in address:
        raise BertclError(
            f"{address!r} is not the address of a Ray head. Give HOST:PORT as `ray start --head` prints it, or auto."
        )
    try:
        with socket.create_connection((host, port), _SECONDS_TO_ANSWER) as connection:
            return ip_address(connection.getpeername()[0]).is_loopback
    except (OSError, UnicodeError) as error:
        raise BertclError(
            f"No Ray cluster answers at {address}: {error}. Check the address, or start one with `ray start --head`."
        ) from error
