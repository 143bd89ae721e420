"""`--arch multitask_pointer_generator`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.pointer.network import MultitaskConfig, MultitaskPointerGenerator
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.pointer.word_vectors import fill_embedding
from ctrlsum_plugin.models.base import Model

logger = logging.getLogger(__name__)


@dataclass
class MultitaskFlags(MultitaskConfig, FairseqDataclass):
    pass


@register_model("multitask_pointer_generator", dataclass=MultitaskFlags)
class MultitaskModel(Model):
    task_name = "multitask_summarization"

    @classmethod
    def build_network(cls, cfg: MultitaskConfig, task: Any) -> MultitaskPointerGenerator:
        if not isinstance(task.preprocessor, WordPreprocessor):
            raise InputError(
                f"{task.cfg.data}: was prepared with --backbone; use --arch multitask_pretrained"
            )
        return MultitaskPointerGenerator(cfg, task.preprocessor)

    def read_embedding(self, path: Path, preprocessor: WordPreprocessor) -> None:
        network: Any = self.network
        found = fill_embedding(network.embedding.weight.data, preprocessor.vocabulary, path)
        logger.info(f"found {found} of {len(preprocessor.words)} words in {path}")
