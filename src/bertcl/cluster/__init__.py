"""Work on a Ray cluster. Ray itself is imported only on connecting."""

from bertcl.cluster.connection import connected, spread
from bertcl.cluster.files import find_tables, predict_files
from bertcl.cluster.folder import predict_folder

__all__ = ["connected", "find_tables", "predict_files", "predict_folder", "spread"]
