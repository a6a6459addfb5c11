"""What many reviews say: topics and their reasons, over time, by group and against stars. Nothing imports torch."""

from bertcl.report.files import findings_file
from bertcl.report.findings import Findings

__all__ = ["Findings", "findings_file"]
