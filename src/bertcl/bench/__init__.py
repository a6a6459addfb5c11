"""Benchmarks: methods learn a suite of domains in turn, and every metric comes from the scores along the way."""

from bertcl.core.errors import require_torch

require_torch("The benchmark")
