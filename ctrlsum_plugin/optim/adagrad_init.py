"""`--optimizer adagrad_init`: AdaGrad with an initial accumulator, which fairseq's lacks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II

from ctrlsum_plugin.core.config import setting


@dataclass
class AdagradInitConfig(FairseqDataclass):
    initial_accumulator: float = setting(0.1, "where each sum of squared gradients starts")
    weight_decay: float = setting(0.0, "L2 penalty, added to the gradient")
    lr: List[float] = II("optimization.lr")  # noqa: UP006 (fairseq knows only typing.List)


@register_optimizer("adagrad_init", dataclass=AdagradInitConfig)
class AdagradInit(FairseqOptimizer):
    def __init__(self, cfg: AdagradInitConfig, params: Iterable[torch.Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = torch.optim.Adagrad(
            params, initial_accumulator_value=cfg.initial_accumulator, **self.optimizer_config
        )

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay}
