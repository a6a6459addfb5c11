"""Labelling reviews with a model's help: which review comes next, what was decided, and what the model gained."""

from bertcl.pipelines.labelling.decisions import Mark
from bertcl.pipelines.labelling.files import label_file
from bertcl.pipelines.labelling.session import Labelling

__all__ = ["Labelling", "Mark", "label_file"]
