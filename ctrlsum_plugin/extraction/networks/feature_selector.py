"""A selector that is told what a BiLSTM does not work out from vectors alone."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ctrlsum_plugin.backends.bilstm import BiLstm
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.extraction.codes import ASPECTS, CONTROLS, control_number
from ctrlsum_plugin.extraction.features import FEATURE_COUNT


@dataclass
class FeatureSelectorConfig:
    hidden_size: int = setting(128, "of each input's projection, and of each LSTM direction")
    layers: int = setting(1, "LSTM layers")
    dropout: float = setting(0.3, "on the sentence vectors, and between LSTM layers")


class FeatureSelector(nn.Module):
    """A BiLSTM over vectors, features and membership, with an output for each control."""

    needs_code = False
    redundancy = "overlap"
    # A code's own scores fill a summary with its sub-aspect, where two sentences of three would
    # do. Mixing in this share of the no-preference scores lets the best other sentence in.
    no_preference_share = 0.4

    def __init__(self, config: FeatureSelectorConfig, dimension: int) -> None:
        super().__init__()
        size = config.hidden_size
        self.meaning = nn.Sequential(
            nn.LayerNorm(dimension),
            nn.Dropout(config.dropout),
            nn.Linear(dimension, size),
            nn.GELU(),
        )
        self.facts = nn.Sequential(nn.Linear(FEATURE_COUNT + len(ASPECTS), size), nn.GELU())
        self.lstm = BiLstm(2 * size, size, config.layers, config.dropout)
        self.output = nn.Sequential(
            nn.Linear(4 * size, size), nn.GELU(), nn.Linear(size, len(CONTROLS))
        )

    def forward(
        self,
        vectors: Tensor,
        features: Tensor,
        members: Tensor,
        lengths: Tensor,
        control: Tensor | None = None,
    ) -> Tensor:
        """Logits [B, N] for each document's control [B]; with none, [B, N, controls]."""
        dtype = next(self.parameters()).dtype
        combined = torch.cat([features.to(dtype), members.to(dtype)], dim=-1)
        inputs = torch.cat([self.meaning(vectors.to(dtype)), self.facts(combined)], dim=-1)
        states = self.lstm(inputs.to(dtype), lengths)
        logits = self.output(torch.cat([states, inputs], dim=-1))
        if control is None:
            return logits
        if self.training:
            # No oracle has the code "no preference", so half the documents teach that output.
            control = control.where(torch.rand_like(control.float()) < 0.5, control_number(None))
        return logits.take_along_dim(control[:, None, None], dim=-1).squeeze(-1)
