"""`--criterion selection_bce` and `--criterion selection_soft_bce`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.extraction.networks.losses import selection_bce, soft_selection_bce


@register_criterion("selection_bce", dataclass=FairseqDataclass)
class SelectionBce(Criterion):
    """Binary cross-entropy against the oracle, under the oracle's own code."""

    task_name, size_key = "conditional_extraction", "nlabelled"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        logits = model(**sample["net_input"], control=sample["oracle_code"])
        losses = selection_bce(logits, sample["oracle"], sample["net_input"]["lengths"])
        return (losses * sample["labelled"]).sum(), {}


@dataclass
class SelectionSoftBceConfig(FairseqDataclass):
    code_weight: float = setting(0.125, "of each code's loss, where no preference has 1")


@register_criterion("selection_soft_bce", dataclass=SelectionSoftBceConfig)
class SelectionSoftBce(Criterion):
    """Binary cross-entropy against the soft labels of every control at once."""

    task_name, size_key = "conditional_extraction", "nlabelled"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        inputs = sample["net_input"]
        losses = soft_selection_bce(model(**inputs), sample["soft_labels"], inputs["lengths"])
        totals = (losses * sample["labelled"][:, None]).sum(dim=0)
        return totals[-1] + self.cfg.code_weight * totals[:-1].sum(), {}
