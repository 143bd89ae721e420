"""Which device and precision torch computes with."""

from functools import partial

import torch
from torch import Tensor, nn


def pick_device(cpu: bool = False) -> torch.device:
    return torch.device("cuda" if not cpu and torch.cuda.is_available() else "cpu")


def pick_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The dtype for `fp32`, `bf16`, or `auto`: bf16 only where it is not emulated."""
    if precision == "auto":
        precision = "bf16" if has_bf16(device) else "fp32"
    return torch.bfloat16 if precision == "bf16" else torch.float32


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def pack_frozen_weights(model: nn.Module) -> None:
    """Lay out a CPU model's bf16 linear layers once, where torch would do so at every call."""
    for layer in model.modules():
        if type(layer) is nn.Linear and _can_pack(layer.weight):
            weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach())
            layer.forward = partial(_packed_linear, weight, layer.bias)  # type: ignore[method-assign]


def _can_pack(weight: Tensor) -> bool:
    is_native = weight.is_cpu and weight.dtype == torch.bfloat16 and has_bf16(weight.device)
    return is_native and torch.backends.mkldnn.is_available()


def _packed_linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
