"""`--criterion selection_bce`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.extraction.networks.losses import selection_bce


@dataclass
class SelectionBceConfig(FairseqDataclass):
    pass


@register_criterion("selection_bce", dataclass=SelectionBceConfig)
class SelectionBce(Criterion):
    """Binary cross-entropy against the oracle, under the oracle's own code."""

    task_name = "conditional_extraction"

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        logits = model(**sample["net_input"], control=sample["oracle_code"])
        losses = selection_bce(logits, sample["oracle"], sample["net_input"]["lengths"])
        loss = (losses * sample["labelled"]).sum()
        size = sample["nlabelled"]
        counts = {key: sample[key] for key in ("ntokens", "nsentences")}
        return loss, size, {"loss": loss.detach(), "sample_size": size, **counts}
