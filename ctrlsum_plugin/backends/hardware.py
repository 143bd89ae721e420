"""Which device and precision torch computes with."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor, nn

logger = logging.getLogger(__name__)


def pick_device(cpu: bool = False) -> torch.device:
    if cpu or not torch.cuda.is_available():
        return torch.device("cpu")
    if reason := gpu_incompatibility():
        _warn_once(f"{reason}, so the CPU is used; install a build of torch for that card")
    return torch.device("cpu" if reason else "cuda")


def gpu_incompatibility() -> str:
    """Say why torch cannot run on the GPU that it reports as available, or return ""."""
    with warnings.catch_warnings():
        # torch would warn of this in twenty lines, and then fail at the first kernel.
        warnings.simplefilter("ignore")
        card = torch.cuda.get_device_capability()
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # Machine code (sm) runs on later cards of its own generation, and PTX on any later card.
    if not builds or any(
        (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0])
        for kind, major, minor in builds
    ):
        return ""
    name = f"{torch.cuda.get_device_name()} (compute capability {card[0]}.{card[1]})"
    return f"torch {torch.__version__} has no kernels for the {name}"


@cache
def _warn_once(note: str) -> None:
    logger.warning(note)


@contextmanager
def without_tf32() -> Iterator[None]:
    """Turn off TF32, with which cuDNN rounds the inputs of fp32 products to 10 bits."""
    is_on = torch.backends.cudnn.rnn.fp32_precision == "tf32"  # type: ignore[attr-defined]
    # Only the older flag also updates torch's other TF32 settings.
    if is_on:
        torch.backends.cudnn.allow_tf32 = False
    try:
        yield
    finally:
        if is_on:
            torch.backends.cudnn.allow_tf32 = True


def pick_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The dtype for `fp32`, `bf16` or `auto`, which is bf16 only where that is not emulated."""
    if precision == "auto":
        precision = "bf16" if has_bf16(device) else "fp32"
    return torch.bfloat16 if precision == "bf16" else torch.float32


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def pack_frozen_weights(model: nn.Module) -> None:
    """Prepack a CPU model's bf16 linear layers once. torch would repack them at every call."""
    for layer in model.modules():
        if type(layer) is nn.Linear and _can_pack(layer.weight):
            weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach())
            layer.forward = partial(_packed_linear, weight, layer.bias)  # type: ignore[method-assign]


def _can_pack(weight: Tensor) -> bool:
    is_native = weight.is_cpu and weight.dtype == torch.bfloat16 and has_bf16(weight.device)
    return is_native and torch.backends.mkldnn.is_available()


def _packed_linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
