"""What many reviews say."""

from bertcl.pipelines.findings.counts import Finding, Findings
from bertcl.pipelines.findings.files import findings_file

__all__ = ["Finding", "Findings", "findings_file"]
