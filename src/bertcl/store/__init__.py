"""The model folder on disk."""

from bertcl.store.folder import Folder
from bertcl.store.snapshot import Domain, Snapshot, Stamp

__all__ = ["Domain", "Folder", "Snapshot", "Stamp"]
