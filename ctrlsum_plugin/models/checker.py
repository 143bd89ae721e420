"""The architecture of `claim_checking`."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.backends.deberta import open_deberta
from ctrlsum_plugin.checking.folder import backbone_folder
from ctrlsum_plugin.checking.head import ARCHITECTURE, CheckerConfig
from ctrlsum_plugin.checking.training.network import SupportClassifier
from ctrlsum_plugin.models.base import Model


@dataclass
class CheckerFlags(CheckerConfig, FairseqDataclass):
    pass


@register_model(ARCHITECTURE, dataclass=CheckerFlags)
class CheckerModel(Model):
    task_name = "claim_checking"

    @classmethod
    def build_network(cls, cfg: CheckerConfig, task: Any) -> SupportClassifier:
        data = task.trained_on()
        backbone = open_deberta(backbone_folder(data["backbone"]))
        return SupportClassifier(cfg, *backbone, data["tuned_layers"])
