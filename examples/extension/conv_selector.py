"""`--arch conv_selector`: score each sentence from its neighbours, place, sub-aspects and code."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn

PLACES = 32


@dataclass
class ConvSelectorConfig(FairseqDataclass):
    conv_channels: int = field(default=128, metadata={"help": "the size of the hidden layer"})
    conv_reach: int = field(default=1, metadata={"help": "neighbours seen on each side"})


@register_model("conv_selector", dataclass=ConvSelectorConfig)
class ConvSelector(BaseFairseqModel):
    def __init__(self, dimension: int, sub_aspects: int, channels: int, reach: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(dimension, channels, 2 * reach + 1, padding=reach)
        self.place = nn.Parameter(torch.zeros(PLACES, channels))
        self.output = nn.Linear(channels + sub_aspects, 2**sub_aspects)

    @classmethod
    def build_model(cls, cfg: ConvSelectorConfig, task: Any) -> "ConvSelector":
        return cls(task.dimension, len(task.sub_aspects), cfg.conv_channels, cfg.conv_reach)

    def forward(self, vectors: Tensor, members: Tensor, control: Tensor, **unused: Any) -> Tensor:
        """Logits [B, N], from vectors [B, N, D], members [B, N, S] and each document's code [B]."""
        places = torch.arange(vectors.size(1), device=vectors.device).clamp(max=PLACES - 1)
        # Vectors past a document's end are zeros, like the convolution's own padding.
        hidden = self.conv(vectors.to(self.place.dtype).mT).mT + self.place[places]
        logits = self.output(torch.cat([hidden.tanh(), members.to(hidden.dtype)], dim=-1))
        return logits.take_along_dim(control[:, None, None], dim=-1).squeeze(-1)
