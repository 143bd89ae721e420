"""`--criterion balanced_support`."""

from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ctrlsum_plugin.criterions.base import Criterion


@register_criterion("balanced_support", dataclass=FairseqDataclass)
class BalancedSupport(Criterion):
    """The cross-entropy of both stages, with both labels weighing the same in each group."""

    task_name = "claim_checking"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        logits = model(**sample["net_input"])
        labels, weights = sample["labels"].float(), sample["weights"].float()
        quick, full = (
            binary_cross_entropy_with_logits(each.float(), labels, weights, reduction="sum")
            for each in logits
        )
        is_right = (logits.full >= 0) == labels.bool()
        return quick + full, {
            "quick_loss": quick.detach(),
            "full_loss": full.detach(),
            "score_balanced_accuracy": 100 * float(weights[is_right].sum()),
            "count_balanced_accuracy": float(weights.sum()),
        }
