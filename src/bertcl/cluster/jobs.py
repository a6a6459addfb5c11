"""Independent jobs, each on a core of its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from bertcl.cluster.connection import connected

Job = TypeVar("Job")
Result = TypeVar("Result")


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
