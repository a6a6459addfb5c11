"""What many reviews say: topics and their reasons, over time, by group and against stars. Nothing imports torch."""

from bertcl.pipelines.findings.files import findings_file, summary_file
from bertcl.pipelines.findings.findings import Findings, find

__all__ = ["Findings", "find", "findings_file", "summary_file"]
