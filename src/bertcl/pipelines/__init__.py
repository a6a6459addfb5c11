"""Whole jobs, as the commands run them. What a user should be told on the way goes to the logger `bertcl`."""

from bertcl.pipelines.analyze import analyze_file
from bertcl.pipelines.findings import find
from bertcl.pipelines.models import open_or_create, rollback
from bertcl.pipelines.predict import predict_file

__all__ = ["analyze_file", "find", "open_or_create", "predict_file", "rollback"]
