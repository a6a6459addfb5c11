"""One domain as ONNX, in a folder that needs neither torch nor bertcl."""

import os

# Official builds of ONNX Runtime report their use to Microsoft, unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
