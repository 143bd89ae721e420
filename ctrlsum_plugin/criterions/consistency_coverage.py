"""`--criterion consistency_coverage`."""

import logging
from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin import compat
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.generation.losses import penalized_share, total_loss
from ctrlsum_plugin.generation.schedule import Schedule, ScheduleConfig
from ctrlsum_plugin.models.generators import group_of

# The consistency loss is idle if it penalizes under this share of the source in so many checks in
# a row, which are so many updates apart.
_IDLE_SHARE, _IDLE_CHECKS, _CHECK_INTERVAL = 0.02, 5, 5

logger = logging.getLogger(__name__)


@dataclass
class ConsistencyCoverageConfig(ScheduleConfig, FairseqDataclass):
    label_smoothing: float = setting(0.0, "the share of each target that is spread over the rest")


@register_criterion("consistency_coverage", dataclass=ConsistencyCoverageConfig)
class ConsistencyCoverage(Criterion):
    task_name = "multitask_summarization"

    def __init__(self, cfg: ConsistencyCoverageConfig, task: Any) -> None:
        super().__init__(cfg, task)
        if not 0 <= cfg.label_smoothing < 1:
            raise InputError("--label-smoothing must be at least 0, and below 1")
        self.schedule = Schedule(cfg, task.preprocessor.outputs)
        self._idle_checks, self._last_check = 0, 0

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        inner = compat.unwrap_model(model)
        weights_at = self.schedule.training if self.training else self.schedule.validation
        # Another plugin's model need not count its updates.
        updates = inner.num_updates if hasattr(inner, "num_updates") else self.task.updates
        loss_weights, inputs = weights_at(updates, self.task.clock), sample["net_input"]
        targets = {name: sample["targets"][name] for name in loss_weights.tasks}
        # Validation reports the plain likelihood, so that runs compare.
        smoothing = self.cfg.label_smoothing if self.training else 0.0
        taught = model(
            **inputs, targets=targets, coverage=bool(loss_weights.coverage), smoothing=smoothing
        )
        loss, terms = total_loss(taught, inputs["lengths"], loss_weights, self.cfg.consistency)
        if loss_weights.consistency and self._is_check_due(updates):
            self._warn_if_idle(penalized_share(taught, inputs["lengths"], self.cfg.consistency))
        log: dict[str, Any] = {}
        for name, term in terms.items():
            log[f"{name}_loss"] = term
            if name in loss_weights.tasks:
                log[f"{name}_count"] = taught[name].steps[:, 0].sum()
                if self.training:
                    log[f"{name}_weight"] = loss_weights.tasks[name] * sample["nsentences"]
        idle = [
            own for name, own in inner.named_parameters() if not group_of(inner, name, loss_weights)
        ]
        return loss + compat.zero_loss(idle), log

    def _is_check_due(self, update: int) -> bool:
        is_due = update >= self._last_check + _CHECK_INTERVAL and self._idle_checks < _IDLE_CHECKS
        if is_due:
            self._last_check = update
        return is_due

    def _warn_if_idle(self, share: float) -> None:
        self._idle_checks = self._idle_checks + 1 if share < _IDLE_SHARE else 0
        if self._idle_checks == _IDLE_CHECKS:
            remedy = (
                "a shift of a decoder's scores satisfies it, so use --consistency normalized"
                if self.cfg.consistency == "paper"
                else "it teaches next to nothing, and --consistency-weight 0 would save its time"
            )
            logger.warning(
                f"the consistency loss is idle: for {_IDLE_CHECKS * _CHECK_INTERVAL} updates "
                f"it has charged under {_IDLE_SHARE:.0%} of the source's tokens; {remedy}"
            )
