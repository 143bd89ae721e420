"""`--task claim_checking`: learn whether a source supports a claim."""

from pathlib import Path
from typing import Any

from fairseq.tasks import register_task

from ctrlsum_plugin.checking.training.batches import Claims
from ctrlsum_plugin.checking.training.store import ClaimsFolder
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.tasks.base import Task, TaskConfig
from ctrlsum_plugin.tasks.datasets import BatchedDataset


@register_task("claim_checking", dataclass=TaskConfig)
class ClaimCheckingTask(Task):
    name = "claim_checking"
    criterion_name = "balanced_support"

    def __init__(self, cfg: TaskConfig) -> None:
        super().__init__(cfg)
        self.folder = ClaimsFolder(Path(cfg.data))

    def trained_on(self) -> dict[str, Any]:
        return self.folder.trained_on

    def check_checkpoint(self, checkpoint: Checkpoint) -> None:
        for key in ("fingerprint", "tuned_layers", "features"):
            if checkpoint.trained_on[key] != self.folder.trained_on[key]:
                backbone, layers = map(checkpoint.trained_on.get, ("backbone", "tuned_layers"))
                raise InputError(
                    f"{checkpoint.path}: does not suit {self.folder.path}; prepare the claims "
                    f"with --backbone {backbone} --tuned-layers {layers}"
                )

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        self.datasets[split] = BatchedDataset(Claims(*self.folder.split(split)))

    def score_names(self) -> list[str]:
        return ["balanced_accuracy"]
