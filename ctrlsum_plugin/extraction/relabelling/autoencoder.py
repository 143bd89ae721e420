"""The adversarial autoencoder of Liu, Shi and Chen (2020), appendix B."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, layer_norm

from ctrlsum_plugin.core.config import setting


@dataclass
class AutoencoderConfig:
    hidden_size: int = setting(192, "of the encoder's and the decoder's hidden layer")
    latent_size: int = setting(10, "of the latent vector")
    dropout: float = setting(0.1, "before each linear layer")
    relative: bool = setting(False, "read and rebuild a sentence relative to its document")


class Errors(NamedTuple):
    """Mean squared errors [B] against the sentence's vector."""

    decoder: Tensor
    adversary: Tensor


class AdversarialAutoencoder(nn.Module):
    """The latent should hold a sentence's role in its document rather than its content: the
    decoder sees the document too, while the adversary, which must fail, sees the latent alone.

    How a sentence stands to its document is a product of their vectors, which the paper's layers
    over their concatenation do not learn. With `relative`, both vectors are centred on the corpus
    and standardized, the encoder also gets their cosine, and the decoder adds v_doc, scaled by a
    gain that it reads from the latent.
    """

    centre: Tensor
    usual_cosine: Tensor

    def __init__(self, config: AutoencoderConfig, dimension: int) -> None:
        super().__init__()
        self.relative = config.relative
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
        if self.relative:
            self.projection, self.gain = nn.Linear(1, hidden, bias=False), nn.Linear(latent, 1)
            self.register_buffer("centre", torch.zeros(dimension))
            self.register_buffer("usual_cosine", torch.zeros(()))

    def calibrate(self, document: Tensor, sentence: Tensor) -> None:
        """Before training with `relative`: take the corpus's means from a sample [B, D]."""
        self.centre = sentence.mean(dim=0)
        document, sentence = self._inputs(document, sentence)
        self.usual_cosine = cosine_similarity(document, sentence).mean()

    def latent(self, document: Tensor, sentence: Tensor) -> Tensor:
        """[B, latent], from v_doc and v_sen [B, D]."""
        return self._encoded(*self._inputs(document, sentence))

    def forward(self, document: Tensor, sentence: Tensor) -> Errors:
        document, sentence = self._inputs(document, sentence)
        latent = self._encoded(document, sentence)
        decoded = self.decoder(torch.cat([document, latent], dim=1))
        if self.relative:
            decoded = decoded + (self.usual_cosine + self.gain(latent)) * document
        guesses = decoded, self.adversary(latent)
        return Errors(*((guess.float() - sentence).square().mean(dim=1) for guess in guesses))

    def autoencoder_parameters(self) -> list[nn.Parameter]:
        """What the second update moves: all but the adversary."""
        named = self.named_parameters()
        return [weight for name, weight in named if not name.startswith("adversary.")]

    def _inputs(self, *vectors: Tensor) -> tuple[Tensor, ...]:
        if not self.relative:
            return vectors
        # Most of a BERT's vector is the same for every sentence, and would hide the rest.
        return tuple(layer_norm(rows - self.centre, self.centre.shape) for rows in vectors)

    def _encoded(self, document: Tensor, sentence: Tensor) -> Tensor:
        first, *rest = self.encoder
        states = first(torch.cat([document, sentence], dim=1))
        if self.relative:
            excess = cosine_similarity(document, sentence) - self.usual_cosine
            # So scaled, it is the sentence's length along the document, in a coordinate's units.
            states = states + self.projection(excess[:, None] * sentence.size(1) ** 0.5)
        for layer in rest:
            states = layer(states)
        # Uncentred, the latent serves the decoder as a bias, and its sigmoid saturates.
        return states - 0.5 if self.relative else states
