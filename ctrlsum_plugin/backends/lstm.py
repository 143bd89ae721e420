"""The one-layer LSTM that every model here is built from."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from ctrlsum_plugin.backends.hardware import without_tf32

# The longest sequence that cuDNN takes.
_MOST_STEPS = 65_535


class Lstm(nn.LSTM):
    """Batch first. On a GPU it stays out of a bf16 autocast, and computes in fp32.

    cuDNN's autocast takes fp16 whatever was asked for, and bf16 training has no loss scaling to
    keep small gradients from vanishing there.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, batch_first=True)

    def forward(self, inputs: Any, state: Any = None) -> Any:
        if inputs.is_cpu:
            return super().forward(inputs, state)
        if _is_under_bf16_autocast(inputs):
            with torch.autocast(inputs.device.type, enabled=False):
                return self._in_runs(inputs.float(), state and tuple(map(Tensor.float, state)))
        # A backward pass must compute as its forward pass did, so training sets this for good.
        with nullcontext() if torch.is_grad_enabled() else without_tf32():
            return self._in_runs(inputs, state)

    def _in_runs(self, inputs: Tensor, state: Any) -> Any:
        if inputs.size(1) <= _MOST_STEPS:
            return super().forward(inputs, state)
        outputs = []
        for run in inputs.split(_MOST_STEPS, dim=1):
            output, state = super().forward(run.contiguous(), state)
            outputs.append(output)
        return torch.cat(outputs, dim=1), state


def _is_under_bf16_autocast(inputs: Tensor) -> bool:
    device = inputs.device.type
    return torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device) == torch.bfloat16
