"""`--optimizer adam_l2`: Adam with L2 weight decay. fairseq's `adam` decays the decoupled way."""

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
class AdamL2Config(FairseqDataclass):
    adam_betas: str = setting("(0.9, 0.999)", "Adam's two decay rates")
    adam_eps: float = setting(1e-8, "Adam's epsilon")
    weight_decay: float = setting(0.0, "L2 penalty, added to the gradient")
    lr: List[float] = II("optimization.lr")  # noqa: UP006 (fairseq knows only typing.List)


@register_optimizer("adam_l2", dataclass=AdamL2Config)
class AdamL2(FairseqOptimizer):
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
