"""`--criterion selection_soft_bce`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.extraction.networks.losses import soft_selection_bce


@dataclass
class SelectionSoftBceConfig(FairseqDataclass):
    code_weight: float = setting(0.125, "of each code's loss, where no preference has 1")


@register_criterion("selection_soft_bce", dataclass=SelectionSoftBceConfig)
class SelectionSoftBce(Criterion):
    """Binary cross-entropy against the soft labels of every control at once."""

    task_name = "conditional_extraction"

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        inputs, size = sample["net_input"], sample["nlabelled"]
        losses = soft_selection_bce(model(**inputs), sample["soft_labels"], inputs["lengths"])
        totals = (losses * sample["labelled"][:, None]).sum(dim=0)
        loss = totals[-1] + self.cfg.code_weight * totals[:-1].sum()
        counts = {key: sample[key] for key in ("ntokens", "nsentences")}
        return loss, size, {"loss": loss.detach(), "sample_size": size, **counts}
