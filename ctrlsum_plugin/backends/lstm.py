"""The one-layer LSTM that every model here is built from."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from ctrlsum_plugin.backends.hardware import without_tf32

# The longest sequence that cuDNN takes.
_MAX_STEPS = 65_535


class Lstm(nn.LSTM):
    """A batch-first LSTM. On a GPU it ignores a bf16 autocast, and computes in fp32.

    cuDNN's autocast uses fp16 whatever was asked for, and bf16 training has no loss scaling to keep
    small gradients from underflowing there.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, batch_first=True)

    def forward(self, inputs: Any, state: Any = None) -> Any:
        if inputs.is_cpu:
            return super().forward(inputs, state)
        if _is_under_bf16_autocast(inputs):
            with torch.autocast(inputs.device.type, enabled=False):
                return self._in_chunks(inputs.float(), state and tuple(map(Tensor.float, state)))
        # The backward pass must match the forward pass, so training sets TF32 once, globally.
        with nullcontext() if torch.is_grad_enabled() else without_tf32():
            return self._in_chunks(inputs, state)

    def _in_chunks(self, inputs: Tensor, state: Any) -> Any:
        if inputs.size(1) <= _MAX_STEPS:
            return super().forward(inputs, state)
        outputs = []
        for chunk in inputs.split(_MAX_STEPS, dim=1):
            output, state = super().forward(chunk.contiguous(), state)
            outputs.append(output)
        return torch.cat(outputs, dim=1), state


def _is_under_bf16_autocast(inputs: Tensor) -> bool:
    device = inputs.device.type
    return torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device) == torch.bfloat16
