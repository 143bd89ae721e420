"""The architecture of `multitask_summarization`."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.generation.pointer.network import MultitaskConfig, MultitaskPointerGenerator
from ctrlsum_plugin.models.base import Model


@dataclass
class MultitaskFlags(MultitaskConfig, FairseqDataclass):
    pass


@register_model("multitask_pointer_generator", dataclass=MultitaskFlags)
class MultitaskModel(Model):
    task_name = "multitask_summarization"

    @classmethod
    def build_network(cls, cfg: MultitaskConfig, task: Any) -> MultitaskPointerGenerator:
        return MultitaskPointerGenerator(cfg, task.codec)
