"""`--criterion consistency_coverage`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin import compat
from ctrlsum_plugin.backends.bilstm import present_mask
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.generation.losses import consistency_loss, coverage_loss
from ctrlsum_plugin.generation.schedule import Plan, Schedule, ScheduleConfig


@dataclass
class ConsistencyCoverageConfig(ScheduleConfig, FairseqDataclass):
    pass


@register_criterion("consistency_coverage", dataclass=ConsistencyCoverageConfig)
class ConsistencyCoverage(Criterion):
    """L = sum_t lambda_t(p) L_t + sum_t lambda_cov_t L_cov_t + lambda_hcl L_hcl."""

    task_name = "multitask_summarization"

    def __init__(self, cfg: ConsistencyCoverageConfig, task: Any) -> None:
        super().__init__(cfg, task)
        self.schedule = Schedule(cfg, task.codec.outputs)

    def plan(self, update: int) -> Plan:
        at = self.schedule.training if self.training else self.schedule.validation
        return at(update, self.task.updates_per_epoch)

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        inner = compat.unwrapped(model)
        plan, inputs, size = self.plan(inner.num_updates), sample["net_input"], sample["nsentences"]
        targets = {name: sample["targets"][name] for name in plan.tasks}
        taught = model(**inputs, targets=targets, coverage=bool(plan.coverage))
        idle = inner.network.idle_parameters(plan.tasks, bool(plan.coverage))
        loss: Any = compat.touch(list(idle.values()))
        log = {"sample_size": size, "nsentences": size, "ntokens": sample["ntokens"]}

        def add(name: str, losses: Tensor, weight: float) -> Tensor:
            log[f"{name}_loss"] = losses.detach().sum()
            return weight * losses.sum()

        for name, weight in plan.tasks.items():
            loss = loss + add(name, taught[name].nll, weight)
            log[f"{name}_count"] = taught[name].steps[:, 0].sum()
            if self.training:
                log[f"{name}_weight"] = weight * size
        for name, weight in plan.coverage.items():
            loss = loss + add(f"{name}_coverage", coverage_loss(taught[name]), weight)
        if plan.consistency:
            mask = present_mask(inputs["lengths"], inputs["source"].size(1))
            losses = consistency_loss(list(taught.values()), mask, self.cfg.consistency)
            loss = loss + add("consistency", losses, plan.consistency)
        return loss, size, {"loss": loss.detach(), **log}
