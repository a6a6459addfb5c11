"""One domain as ONNX, in a folder that needs neither torch nor bertcl."""
