"""Features, the model bundle, and the one ONNX session."""
