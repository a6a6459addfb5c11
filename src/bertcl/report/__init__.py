"""Pages and tables: findings from reviews, benchmark runs, and the inside of a model.

`runs.report_runs` and `anatomy.report_model` are imported from their own modules, so that findings need neither
torch nor matplotlib.
"""

from bertcl.report.findings import Finding, Findings
from bertcl.report.findings_file import findings_file

__all__ = ["Finding", "Findings", "findings_file"]
