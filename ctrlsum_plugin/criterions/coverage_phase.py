"""Restart early stopping and the choice of the best checkpoint when the coverage phase begins."""

import logging
import math
import shutil
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.distributed.utils import is_master

from ctrlsum_plugin.core.errors import full_disk_errors
from ctrlsum_plugin.generation.schedule import EpochClock
from ctrlsum_plugin.storage.atomic import atomic_write

logger = logging.getLogger(__name__)


class CoveragePhase:
    """Validation blocks repeats, which hides what coverage gains. So a checkpoint from before the
    phase would often stay the best, and the phase would be trained for nothing."""

    def __init__(self, run: Any) -> None:
        self._run, self._patience = run, run.checkpoint.patience
        self._is_first_update = True
        self.has_begun = False
        """Checkpoints hold it, so that a resumed run does not begin the phase again."""

    def before_update(self, start: float, is_in_phase: bool, clock: EpochClock) -> None:
        """Call this before each update. `start` is the value of --coverage-start."""
        if self._is_first_update and start >= 0 and not is_in_phase:
            self._wait_for_phase(start, clock)
        self._is_first_update = False
        if is_in_phase and not self.has_begun:
            self._run.checkpoint.patience = self._patience
            self._choose_best_anew()
        self.has_begun = is_in_phase

    def _wait_for_phase(self, start: float, clock: EpochClock) -> None:
        limits = self._run.optimization
        last = clock.epochs(limits.max_update - 1) if limits.max_update else math.inf
        if start > last or start >= (limits.max_epoch or math.inf):
            logger.warning(
                f"the coverage loss is idle: training ends before --coverage-start {start:g}; "
                "lower that, or train for longer"
            )
        elif self._patience > 0:
            logger.info("--patience will count from the start of the coverage phase")
            self._run.checkpoint.patience = -1

    def _choose_best_anew(self) -> None:
        # fairseq keeps the best score so far as an attribute of this function.
        if vars(checkpoint_utils.save_checkpoint).pop("best", None) is None:
            return
        saving = self._run.checkpoint
        best, kept = (
            Path(saving.save_dir, f"checkpoint_{name}{saving.checkpoint_suffix}.pt")
            for name in ("best", "best_before_coverage")
        )
        if is_master(self._run.distributed_training) and best.exists():
            with full_disk_errors(kept), atomic_write(kept) as draft:
                shutil.copyfile(best, draft)
            logger.info(f"the coverage phase chooses {best} anew; the best so far is now {kept}")
