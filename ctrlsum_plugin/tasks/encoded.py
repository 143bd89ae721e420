"""The base of the tasks that read a folder of sentence vectors."""

from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.store import NO_ENCODER, ExtractiveFolder, ExtractiveSplit
from ctrlsum_plugin.storage.checkpoints import Checkpoint
from ctrlsum_plugin.tasks.base import Task, TaskConfig


class EncodedTask(Task):
    def __init__(self, cfg: TaskConfig) -> None:
        super().__init__(cfg)
        self.folder = ExtractiveFolder(Path(cfg.data))
        if self.folder.encoder == NO_ENCODER:
            raise InputError(f"{cfg.data}: holds no vectors, so it can only be --unencoded-data")

    @property
    def dimension(self) -> int:
        """The size of a sentence vector. Public: other plugins build their models from it."""
        return self.folder.dimension

    def trained_on(self) -> dict[str, Any]:
        return self.folder.encoding()

    def check_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.folder.require_encoding(checkpoint.trained_on, checkpoint.path)

    def stored_split(self, split: str) -> ExtractiveSplit:
        stored = self.folder.split(split)
        if not self.is_generating and not stored.rows[self.folder.oracle].any():
            raise InputError(
                f"{self.folder.path}: split '{split}' has no labels, for want of summaries that "
                "match its sentences; use another, or --disable-validation"
            )
        return stored
