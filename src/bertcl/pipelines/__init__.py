"""Whole jobs, as the commands run them. What a user should be told on the way goes to the logger `bertcl`."""

from bertcl.pipelines.analyze import analyze_file
from bertcl.pipelines.bundle import bundle
from bertcl.pipelines.evaluate import evaluate_file
from bertcl.pipelines.frames import analyze_frame, predict_frame
from bertcl.pipelines.models import info, open_or_create, rollback
from bertcl.pipelines.predict import predict_file
from bertcl.report.findings import find

__all__ = [
    "analyze_file",
    "analyze_frame",
    "bundle",
    "evaluate_file",
    "find",
    "info",
    "open_or_create",
    "predict_file",
    "predict_frame",
    "rollback",
]
