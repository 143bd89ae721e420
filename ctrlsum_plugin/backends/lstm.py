"""The one-layer LSTM that every model here is built from."""

from typing import Any

import torch
from torch import Tensor, nn


class Lstm(nn.LSTM):
    """Batch first. On a GPU it stays out of a bf16 autocast, and computes in fp32.

    cuDNN's autocast takes fp16 whatever was asked for, and bf16 training has no loss scaling to
    keep small gradients from vanishing there.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, batch_first=True)

    def forward(self, inputs: Any, state: Any = None) -> Any:
        if inputs.is_cpu or not _is_under_bf16_autocast(inputs):
            return super().forward(inputs, state)
        with torch.autocast(inputs.device.type, enabled=False):
            return super().forward(inputs.float(), state and tuple(part.float() for part in state))


def _is_under_bf16_autocast(inputs: Tensor) -> bool:
    device = inputs.device.type
    return torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device) == torch.bfloat16
