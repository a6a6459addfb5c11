"""Work on a Ray cluster. Ray itself is imported only on connecting."""

from bertcl.cluster.connection import connected
from bertcl.cluster.files import find_tables, predict_files
from bertcl.cluster.jobs import spread

__all__ = ["connected", "find_tables", "predict_files", "spread"]
