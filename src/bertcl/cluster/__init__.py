"""Work on a Ray cluster. Ray itself is imported only on connecting."""

from bertcl.cluster.connection import connected, spread
from bertcl.cluster.files import predict_files, predict_folder
from bertcl.data.folders import find_tables

__all__ = ["connected", "find_tables", "predict_files", "predict_folder", "spread"]
