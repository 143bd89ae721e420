"""`--criterion adversarial_mse`."""

from dataclasses import dataclass
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin import compat
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.extraction.relabelling.autoencoder import Errors


@dataclass
class AdversarialMseConfig(FairseqDataclass):
    adversary_weight: float = setting(0.2, "how much the adversary's error rewards the encoder")


@register_criterion("adversarial_mse", dataclass=AdversarialMseConfig)
class AdversarialMse(Criterion):
    task_name = "subaspect_autoencoding"

    def autoencoder_loss(self, errors: Errors) -> Tensor:
        """The second update's: MSE(s_dec, v_sen) - lambda * MSE(s_adv, v_sen)."""
        return (errors.decoder - self.cfg.adversary_weight * errors.adversary).sum()

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        """The first update's loss, the adversary's. The logged `loss` is the second's."""
        errors = model(**sample["net_input"])
        log = {
            "loss": self.autoencoder_loss(errors).detach(),
            "decoder_loss": errors.decoder.detach().sum(),
            "adversary_loss": errors.adversary.detach().sum(),
        }
        idle = compat.unwrap_model(model).network.autoencoder_parameters()
        return errors.adversary.sum() + compat.zero_loss(idle), log
