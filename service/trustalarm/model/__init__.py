"""Features, the model bundle, and the one ONNX session."""

import os

# ONNX Runtime's builds report usage and store a device id, unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
