"""What our criterions share: sums over a batch, which are logged as means."""

from collections.abc import Sequence
from typing import Any, ClassVar

from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics
from torch import Tensor

from ctrlsum_plugin.core.errors import InputError


class Criterion(FairseqCriterion):
    task_name: ClassVar[str]
    size_key: ClassVar[str] = "nsentences"
    """The count in a batch that fairseq divides the gradient by."""

    def __init__(self, cfg: Any, task: Any) -> None:
        if getattr(task, "name", None) != self.task_name:
            raise InputError(f"--criterion {cfg._name} needs --task {self.task_name}")
        super().__init__(task)
        self.cfg = cfg

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        """The sum over the batch, and what else to log."""
        raise NotImplementedError

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        (loss, log), size = self.loss(model, sample), sample[self.size_key]
        counts = {key: sample.get(key, size) for key in ("ntokens", "nsentences")}
        return loss, size, {"loss": loss.detach(), "sample_size": size, **counts, **log}

    @classmethod
    def reduce_metrics(cls, logging_outputs: Sequence[dict[str, Any]]) -> None:
        """Log each `x_loss` over its `x_count` where there is one, else over the sample size."""
        for key in logging_outputs[0] if logging_outputs else ():
            if key.endswith(("loss", "_weight")):
                count = key.replace("_loss", "_count")
                has_own = count != key and count in logging_outputs[0]
                log_mean(logging_outputs, key, key, count if has_own else "sample_size")

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def log_mean(
    logs: Sequence[dict[str, Any]], name: str, total_key: str, count_key: str, digits: int = 4
) -> None:
    # Plain floats: meters are saved in checkpoints, which may hold no numpy scalar.
    total, count = (float(sum(log[key] for log in logs)) for key in (total_key, count_key))
    if count:
        metrics.log_scalar(name, total / count, count, round=digits)
