"""Pretrained models on ONNX Runtime. Only a conversion, done once, may import torch."""

import os

# Unless this is set before it is imported, ONNX Runtime reports its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class UnsupportedModel(Exception):
    """The model cannot run in int8. The message says why."""
