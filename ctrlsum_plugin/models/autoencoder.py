"""The architecture of `subaspect_autoencoding`."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from ctrlsum_plugin.extraction.relabelling.autoencoder import (
    AdversarialAutoencoder,
    AutoencoderConfig,
)
from ctrlsum_plugin.extraction.relabelling.batches import OracleSentences
from ctrlsum_plugin.models.base import Model

_CALIBRATION_SENTENCES = 4096


@dataclass
class AutoencoderFlags(AutoencoderConfig, FairseqDataclass):
    pass


@register_model("adversarial_autoencoder", dataclass=AutoencoderFlags)
class AutoencoderModel(Model):
    task_name = "subaspect_autoencoding"

    @classmethod
    def build_network(cls, cfg: AutoencoderConfig, task: Any) -> AdversarialAutoencoder:
        network = AdversarialAutoencoder(cfg, task.folder.dimension)
        if cfg.relative and task.is_training:
            sentences = OracleSentences(task.stored_split(task.run.dataset.train_subset))
            count = len(sentences.sizes)
            sample = sentences.batch(range(0, count, max(1, count // _CALIBRATION_SENTENCES)))
            network.calibrate(**sample["net_input"])
        return network
