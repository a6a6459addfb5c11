"""Another name for `bertcl.output.results`."""

from bertcl.output.results import *  # noqa: F403
