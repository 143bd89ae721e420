"""The architecture of `subaspect_autoencoding`."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.extraction.relabelling.autoencoder import (
    AdversarialAutoencoder,
    AutoencoderConfig,
)
from ctrlsum_plugin.models.base import Model


@dataclass
class AutoencoderFlags(AutoencoderConfig, FairseqDataclass):
    pass


@register_model("adversarial_autoencoder", dataclass=AutoencoderFlags)
class AutoencoderModel(Model):
    task_name = "subaspect_autoencoding"

    @classmethod
    def build_network(cls, cfg: AutoencoderConfig, task: Any) -> AdversarialAutoencoder:
        return AdversarialAutoencoder(cfg, task.folder.dimension)
