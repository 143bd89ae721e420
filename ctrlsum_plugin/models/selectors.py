"""The architectures of `conditional_extraction`."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.extraction.networks.bilstm_selector import BiLstmSelector, BiLstmSelectorConfig
from ctrlsum_plugin.extraction.networks.feature_selector import (
    FeatureSelector,
    FeatureSelectorConfig,
)
from ctrlsum_plugin.extraction.networks.term_selector import TermSelector, TermSelectorConfig
from ctrlsum_plugin.models.base import Model


@dataclass
class BiLstmSelectorFlags(BiLstmSelectorConfig, FairseqDataclass):
    pass


@register_model("bilstm_selector", dataclass=BiLstmSelectorFlags)
class BiLstmSelectorModel(Model):
    task_name = "conditional_extraction"

    @classmethod
    def build_network(cls, cfg: BiLstmSelectorConfig, task: Any) -> BiLstmSelector:
        return BiLstmSelector(cfg, task.folder.dimension, list(task.added_aspects))


@dataclass
class FeatureSelectorFlags(FeatureSelectorConfig, FairseqDataclass):
    pass


@register_model("feature_selector", dataclass=FeatureSelectorFlags)
class FeatureSelectorModel(Model):
    task_name = "conditional_extraction"

    @classmethod
    def build_network(cls, cfg: FeatureSelectorConfig, task: Any) -> FeatureSelector:
        return FeatureSelector(cfg, task.folder.dimension)


@dataclass
class TermSelectorFlags(TermSelectorConfig, FairseqDataclass):
    pass


@register_model("term_selector", dataclass=TermSelectorFlags)
class TermSelectorModel(Model):
    task_name = "conditional_extraction"

    @classmethod
    def build_network(cls, cfg: TermSelectorConfig, task: Any) -> TermSelector:
        return TermSelector(cfg, task.folder.dimension)
