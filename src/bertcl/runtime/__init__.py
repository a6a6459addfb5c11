"""Answering, in NumPy: from text to tokens, and from a network's scores to calibrated answers."""

import os

# Official builds of ONNX Runtime report their use to Microsoft, unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
