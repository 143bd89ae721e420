"""`--optimizer adam_l2` and `--optimizer adagrad_init`."""

from ast import literal_eval
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II

from ctrlsum_plugin.core.config import setting


@dataclass
class L2Config(FairseqDataclass):
    weight_decay: float = setting(0.0, "L2 penalty, added to the gradient")
    lr: List[float] = II("optimization.lr")  # noqa: UP006 (fairseq knows only typing.List)


@dataclass
class AdamL2Config(L2Config):
    adam_betas: str = setting("(0.9, 0.999)", "Adam's two decay rates")
    adam_eps: float = setting(1e-8, "Adam's epsilon")


class _Fp32Optimizer(FairseqOptimizer):
    """Under --memory-efficient-fp16 the optimizer gets fp16 weights, in which a squared gradient
    underflows. So each step is made on temporary fp32 copies, and the state stays in fp32."""

    supports_memory_efficient_fp16 = True

    def step(self, *args: Any, **kwargs: Any) -> None:
        (group,) = self.param_groups
        weights, state = group["params"], self.optimizer.state
        if all(weight.dtype != torch.float16 for weight in weights):
            super().step(*args, **kwargs)
            return
        copies = {weight: weight.detach().float() for weight in weights if weight.grad is not None}
        for weight, copy in copies.items():
            copy.grad = weight.grad.float()
            # After a resume, fairseq leaves the state on the CPU.
            state[copy] = {
                name: value.to(copy) if name != "step" or group["fused"] else value
                for name, value in state.pop(weight, {}).items()
            }
        group["params"] = list(copies.values())
        super().step(*args, **kwargs)
        group["params"] = weights
        for weight, copy in copies.items():
            weight.data.copy_(copy)
            state[weight] = state.pop(copy)


@register_optimizer("adam_l2", dataclass=AdamL2Config)
class AdamL2(_Fp32Optimizer):
    """Adam with L2 weight decay. fairseq's `adam` uses decoupled weight decay."""

    def __init__(self, cfg: AdamL2Config, params: Iterable[torch.Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = torch.optim.Adam(params, fused=True, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {
            "lr": self.cfg.lr[0],
            "betas": tuple(literal_eval(self.cfg.adam_betas)),
            "eps": self.cfg.adam_eps,
            "weight_decay": self.cfg.weight_decay,
        }


@dataclass
class AdagradInitConfig(L2Config):
    initial_accumulator: float = setting(0.1, "where each sum of squared gradients starts")


@register_optimizer("adagrad_init", dataclass=AdagradInitConfig)
class AdagradInit(_Fp32Optimizer):
    """AdaGrad with an initial accumulator, which fairseq's lacks."""

    def __init__(self, cfg: AdagradInitConfig, params: Iterable[torch.Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = torch.optim.Adagrad(
            params, initial_accumulator_value=cfg.initial_accumulator, **self.optimizer_config
        )

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay}
