"""Pages and tables. `runs.report_runs` and `model.report_model` need torch, so they are not imported here."""

from bertcl.pipelines.findings import Findings, findings_file

__all__ = ["Findings", "findings_file"]
