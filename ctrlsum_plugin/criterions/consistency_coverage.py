"""`--criterion consistency_coverage`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin import compat
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.generation.losses import total_loss
from ctrlsum_plugin.generation.schedule import Schedule, ScheduleConfig


@dataclass
class ConsistencyCoverageConfig(ScheduleConfig, FairseqDataclass):
    pass


@register_criterion("consistency_coverage", dataclass=ConsistencyCoverageConfig)
class ConsistencyCoverage(Criterion):
    task_name = "multitask_summarization"

    def __init__(self, cfg: ConsistencyCoverageConfig, task: Any) -> None:
        super().__init__(cfg, task)
        self.schedule = Schedule(cfg, task.codec.outputs)

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        inner = compat.unwrapped(model)
        plan_at = self.schedule.training if self.training else self.schedule.validation
        plan, inputs = plan_at(inner.num_updates, self.task.clock), sample["net_input"]
        targets = {name: sample["targets"][name] for name in plan.tasks}
        taught = model(**inputs, targets=targets, coverage=bool(plan.coverage))
        loss, terms = total_loss(taught, inputs["lengths"], plan, self.cfg.consistency)
        log: dict[str, Any] = {}
        for name, term in terms.items():
            log[f"{name}_loss"] = term
            if name in plan.tasks:
                log[f"{name}_count"] = taught[name].steps[:, 0].sum()
                if self.training:
                    log[f"{name}_weight"] = plan.tasks[name] * sample["nsentences"]
        network = inner.network
        idle = [own for name, own in network.named_parameters() if not network.group_of(name, plan)]
        return loss + compat.touch(idle), log
