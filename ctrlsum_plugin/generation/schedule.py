"""Which losses count, and how much, at each point of multi-task training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, OUTPUTS, TEXTS, parse_field_numbers
from ctrlsum_plugin.generation.generator import LossWeights
from ctrlsum_plugin.generation.losses import CONSISTENCY_FORMS


@dataclass
class ScheduleConfig:
    """The defaults are the paper's for CNN and the Daily Mail, but for the form of the consistency
    loss and for the coverage phase: those are `--consistency paper` and `--paper-coverage`."""

    task_weights: str = setting("", "lambda_const, as category=5 (default: category 0.1, texts 1)")
    task_thresholds: str = setting("", "p_th in epochs, as summary=2 (default: 0, 1, 2 in order)")
    schedule_alpha: float = setting(0.5, "over how many epochs a task's weight rises")
    no_schedule: bool = setting(False, "give each task its full weight from the start")
    consistency: str = setting("normalized", f"the loss's form: {', '.join(CONSISTENCY_FORMS)}")
    consistency_weight: float = setting(1.0, "lambda_hcl; 0 turns the loss off")
    coverage_weights: str = setting(
        "", "lambda_cov, as headline=0.2 (default: summary 1, others 0.2)"
    )
    coverage_start: float = setting(-1.0, "epochs before the coverage phase; negative for never")
    paper_coverage: bool = setting(False, "in that phase, one decoder an update and no consistency")
    joint_coverage: bool = setting(False, "keep everything on, even after a --paper-coverage")


class EpochClock(NamedTuple):
    """Converts a count of updates to epochs of training, p. Checkpoints store it."""

    updates_per_epoch: int
    offset: float = 0.0

    def epochs(self, update: int) -> float:
        return self.offset + update / self.updates_per_epoch

    def paced(self, update: int, updates_per_epoch: int) -> "EpochClock":
        """A clock that agrees with this one at `update`, and goes on at a new rate. At update 0
        it starts from zero."""
        ahead = update / self.updates_per_epoch - update / updates_per_epoch
        return EpochClock(updates_per_epoch, self.offset + ahead if update else 0.0)


class Schedule:
    def __init__(self, config: ScheduleConfig, outputs: Sequence[str]) -> None:
        if config.consistency not in CONSISTENCY_FORMS:
            raise InputError(f"--consistency must be one of {', '.join(CONSISTENCY_FORMS)}")
        if config.schedule_alpha <= 0:
            raise InputError("--schedule-alpha must be above 0; to have none, pass --no-schedule")
        self._config = config
        self._is_single_task = len(outputs) == 1
        self._decoders = [name for name in outputs if name in TEXTS]
        weights = parse_field_numbers(config.task_weights, "--task-weights")
        thresholds = parse_field_numbers(config.task_thresholds, "--task-thresholds")
        coverage = parse_field_numbers(config.coverage_weights, "--coverage-weights")
        self._weights = {
            name: weights.get(name, 1.0 if self._is_single_task else OUTPUTS[name].weight)
            for name in outputs
        }
        if not (config.consistency_weight or config.coverage_start >= 0):
            # Nothing would be learnt from running a task of weight 0.
            self._weights = {
                name: own for name, own in self._weights.items() if own
            } or self._weights
        self._thresholds = {name: thresholds.get(name, rank) for rank, name in enumerate(outputs)}
        self._coverage = {
            name: coverage.get(name, TEXTS[name].coverage_weight) for name in self._decoders
        }

    def training(self, update: int, clock: EpochClock) -> LossWeights:
        config, progress = self._config, clock.epochs(update)
        tasks = {
            name: weight * self._ramp(name, progress) for name, weight in self._weights.items()
        }
        consistency = 0.0 if self._is_single_task else config.consistency_weight
        if not (self._decoders and 0 <= config.coverage_start <= progress):
            return LossWeights(tasks, {}, consistency)
        if config.joint_coverage or not config.paper_coverage:
            return LossWeights(tasks, self._coverage, consistency)
        decoder = self._decoders[update % len(self._decoders)]
        active = {name: tasks[name] for name in tasks if name in (*LABELS, decoder)}
        return LossWeights(active, {decoder: self._coverage[decoder]})

    def validation(self, update: int, clock: EpochClock) -> LossWeights:
        """Give every task its full weight and the other losses none, so that epochs compare."""
        has_coverage = self.training(max(update - 1, 0), clock).coverage
        return LossWeights(
            self._weights, dict.fromkeys(self._decoders if has_coverage else (), 0.0)
        )

    def _ramp(self, name: str, progress: float) -> float:
        """1 / (1 + exp((p_th - p) / alpha)), written so that it cannot overflow."""
        if self._config.no_schedule or self._is_single_task:
            return 1.0
        return (
            1 + math.tanh((progress - self._thresholds[name]) / self._config.schedule_alpha / 2)
        ) / 2
