"""Another name for `bertcl.report.model`."""

from bertcl.report.model import report_model as report_model
