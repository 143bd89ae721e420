"""Pretrained models in int8 on ONNX Runtime. Only converting a sentence encoder imports torch.

The graphs are built here, and not by torch.onnx.export and ONNX Runtime's quantizer, because that
is more accurate and converts faster. `scripts/compare_onnx_exporter.py` measures both.
"""

import os

# ONNX Runtime sends telemetry unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class UnsupportedModel(Exception):
    """The model cannot run in int8. The message says why."""
