"""`--criterion focused_attention`: each output's likelihood, and a charge for diffuse attention."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor, nn


@dataclass
class FocusedAttentionConfig(FairseqDataclass):
    focus_weight: float = field(default=0.05, metadata={"help": "of the attention's entropy"})


@register_criterion("focused_attention", dataclass=FocusedAttentionConfig)
class FocusedAttention(FairseqCriterion):
    def __init__(self, task: Any, focus_weight: float) -> None:
        super().__init__(task)
        self.weight = focus_weight

    def forward(
        self, model: nn.Module, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        taught = model(**sample["net_input"], targets=sample["targets"], coverage=False)
        loss: Any = 0
        for nll, scores, steps in taught.values():
            logs = scores.log_softmax(dim=-1)
            entropies = -(logs.exp() * logs).sum(dim=-1) * steps
            loss += (nll + self.weight * entropies.sum(dim=1) / steps.sum(dim=1).clamp(min=1)).sum()
        size = sample["nsentences"]
        return loss, size, {"loss": loss.detach(), "nsentences": size, "ntokens": sample["ntokens"]}

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        loss = float(sum(log["loss"] for log in logging_outputs))
        size = float(sum(log["nsentences"] for log in logging_outputs))
        metrics.log_scalar("loss", loss / max(size, 1), size, round=4)
