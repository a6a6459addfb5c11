"""The model folder on disk."""

from bertcl.store.folder import Folder
from bertcl.store.manifest import Domain, Snapshot

__all__ = ["Domain", "Folder", "Snapshot"]
