"""The adversarial autoencoder of Liu, Shi and Chen (2020), appendix B."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ctrlsum_plugin.core.config import setting


@dataclass
class AutoencoderConfig:
    hidden_size: int = setting(192, "of the encoder's and the decoder's hidden layer")
    latent_size: int = setting(10, "of the latent vector")
    dropout: float = setting(0.1, "before each linear layer")


class Errors(NamedTuple):
    """Mean squared errors [B] against the sentence's vector."""

    decoder: Tensor
    adversary: Tensor


class AdversarialAutoencoder(nn.Module):
    """The latent should hold a sentence's role in its document rather than its content: the
    decoder sees the document too, while the adversary, which must fail, sees the latent alone."""

    def __init__(self, config: AutoencoderConfig, dimension: int) -> None:
        super().__init__()
        hidden, latent = config.hidden_size, config.latent_size

        def linear(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(nn.Dropout(config.dropout), nn.Linear(inputs, outputs))

        self.encoder = nn.Sequential(
            linear(2 * dimension, hidden), nn.LeakyReLU(), linear(hidden, latent), nn.Sigmoid()
        )
        self.decoder = nn.Sequential(
            linear(dimension + latent, hidden), nn.LeakyReLU(), linear(hidden, dimension)
        )
        self.adversary = linear(latent, dimension)

    def latent(self, document: Tensor, sentence: Tensor) -> Tensor:
        """[B, latent], from v_doc and v_sen [B, D]."""
        return self.encoder(torch.cat([document, sentence], dim=1))

    def forward(self, document: Tensor, sentence: Tensor) -> Errors:
        latent = self.latent(document, sentence)
        guesses = self.decoder(torch.cat([document, latent], dim=1)), self.adversary(latent)
        return Errors(*((guess.float() - sentence).square().mean(dim=1) for guess in guesses))
