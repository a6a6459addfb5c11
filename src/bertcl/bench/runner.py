"""Many jobs, here or on a Ray cluster."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bertcl.bench.jobs import Job
from bertcl.bench.result import Result
from bertcl.bench.run import run
from bertcl.cluster import spread
from bertcl.core.results import OnProgress


def run_all(jobs: Sequence[Job], out: Path, ray: str | None, progress: OnProgress) -> Iterator[Result]:
    """Each job's result, in order. Those that `out` already holds are not run again."""
    if ray:
        out.mkdir(parents=True, exist_ok=True)
        paths = {job.name: job.path(out) for job in jobs}
        waiting = [job for job in jobs if not (paths[job.name].exists() and Result.load(paths[job.name]).finished)]
        for name, result in spread(ray, _run_elsewhere, waiting):
            result.save(paths[name])
    for job in jobs:
        yield run(job, out, _titled(progress, f"{job.method.title}, order {job.order}"))


def _titled(progress: OnProgress, title: str) -> OnProgress:
    return lambda stage, done, total: progress(f"{title}: {stage}", done, total)


def _run_elsewhere(job: Job) -> tuple[str, Result]:
    with tempfile.TemporaryDirectory() as scratch:
        return job.name, run(job, Path(scratch))
