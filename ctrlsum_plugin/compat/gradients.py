"""Weights and gradients, through the wrappers of --fp16 and distributed training."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import torch
from fairseq.optim.amp_optimizer import AMPOptimizer
from torch.nn.parallel import DistributedDataParallel


def unscale_amp_gradients_once() -> None:
    """Under --amp, fairseq unscales gradients to clip them, then steps another optimizer object.

    The scaler does not know that one, and divides the gradients by the loss scale again.
    """

    def step(self: AMPOptimizer) -> None:
        self.scaler.step(self.optimizer)
        self.scaler.update()

    AMPOptimizer.step = step


def keep_amp_scale_in_checkpoints() -> None:
    """fairseq saves the loss scale of --fp16, but not that of --amp, which starts over."""
    previous_save, previous_load = AMPOptimizer.state_dict, AMPOptimizer.load_state_dict

    def state_dict(self: AMPOptimizer) -> dict[str, Any]:
        scaler = self.scaler.state_dict()
        # The rest are settings, which a resumed run may change.
        progress = {key: scaler[key] for key in ("scale", "_growth_tracker") if key in scaler}
        return {**previous_save(self), "grad_scaler": progress}

    def load_state_dict(self: AMPOptimizer, state: dict[str, Any], *args: Any) -> None:
        previous_load(self, state, *args)
        self.scaler.load_state_dict(self.scaler.state_dict() | state.get("grad_scaler", {}))

    AMPOptimizer.state_dict, AMPOptimizer.load_state_dict = state_dict, load_state_dict


def patch_distributed_data_parallel() -> None:
    """fairseq passes `device_ids` even on a CPU. Also, with --find-unused-parameters torch handles
    unused weights itself, and fails if `zero_loss` gives them a gradient too."""

    def wrap(module: torch.nn.Module, **options: Any) -> DistributedDataParallel:
        weights = list(module.parameters())
        if weights[0].is_cpu:
            options.update(device_ids=None, output_device=None)
        for weight in weights:
            vars(weight)["may_be_unused"] = options["find_unused_parameters"]
        return DistributedDataParallel(module, **options)

    import_module("fairseq.models.distributed_fairseq_model").DistributedDataParallel = wrap  # type: ignore[attr-defined]


def disable_flat_fp16_gradients(run: Any) -> None:
    """--fp16 flattens all gradients into one tensor, which our optimizers and clipping refuse."""
    run.common.fp16_no_flatten_grads = True


def stepped_parameters(optimizer: Any, model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The tensors the optimizer is about to step, with their true gradients, by name.

    Under --fp16 these are fp32 copies, and their gradients are still scaled.
    """
    if hasattr(optimizer, "_unscale_grads"):
        optimizer._unscale_grads()
    names = [
        name for name, weight in unwrap_model(model).named_parameters() if weight.requires_grad
    ]
    return dict(zip(names, optimizer.params, strict=True))


def unwrap_model(model: torch.nn.Module) -> Any:
    """The model inside fairseq's distributed wrappers."""
    while isinstance(inner := model._modules.get("module"), torch.nn.Module):
        model = inner
    return model


def zero_loss(parameters: Sequence[torch.Tensor]) -> torch.Tensor | float:
    """A loss of 0 that depends on `parameters`, since DistributedDataParallel fails on unused
    ones."""
    if not torch.distributed.is_initialized():
        return 0.0
    needed = (weight for weight in parameters if not getattr(weight, "may_be_unused", False))
    return sum(weight.flatten()[0].float() * 0 for weight in needed)
