"""Aspect sentiment that learns one review domain after another, on a CPU, with none of the old data."""

from typing import TYPE_CHECKING, Any

from bertcl.core.errors import BertclError, BertclWarning, DataError, GuardError, ModelError
from bertcl.core.example import Example
from bertcl.core.results import DomainInfo, Evaluation, Learned, RevisionInfo
from bertcl.core.review import Analysis, Aspect, Opinion, Prediction, Review
from bertcl.core.scores import Assessment
from bertcl.data import read

if TYPE_CHECKING:
    from bertcl.model import Model

__all__ = [
    "Analysis",
    "Aspect",
    "Assessment",
    "BertclError",
    "BertclWarning",
    "DataError",
    "DomainInfo",
    "Evaluation",
    "Example",
    "GuardError",
    "Learned",
    "Model",
    "ModelError",
    "Opinion",
    "Prediction",
    "Review",
    "RevisionInfo",
    "read",
]


def __getattr__(name: str) -> Any:
    # Reading a file needs none of what a model imports.
    if name == "Model":
        from bertcl.model import Model

        return Model
    raise AttributeError(f"module 'bertcl' has no attribute {name!r}")
