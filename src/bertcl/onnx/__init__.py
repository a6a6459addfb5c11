"""The network on ONNX Runtime: `export` writes one domain for use elsewhere, and `int8` predicts with 8-bit products.

Both build their graph with `network`, which follows `bertcl.nn` step for step.
"""

import os

# Official builds of ONNX Runtime report their use to Microsoft, unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
