"""The selector of Liu, Shi and Chen (2020), appendix C."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ctrlsum_plugin.backends.bilstm import BiLstm
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS
from ctrlsum_plugin.extraction.twins.bilstm_selector import BiLstmTwin


@dataclass
class BiLstmSelectorConfig:
    hidden_size: int = setting(384, "LSTM size in each direction")
    layers: int = setting(2, "LSTM layers")
    dropout: float = setting(0.2, "between LSTM layers and before the output layer")
    ignore_control: bool = setting(False, "the baseline that is given no control code")


class BiLstmSelector(nn.Module):
    """y_i = sigmoid(W u_i + b), where u is a BiLSTM over [h_i; v_ctrl]."""

    redundancy = BiLstmTwin.redundancy
    no_preference_share = BiLstmTwin.no_preference_share
    code_bits: Tensor

    def __init__(self, config: BiLstmSelectorConfig, dimension: int) -> None:
        super().__init__()
        self.needs_code = not config.ignore_control
        # A last row of zeros stands for "no preference", which only the baseline is given.
        bits = torch.tensor([*ALL_CODES, ALL_CODES[0]]) * self.needs_code
        self.register_buffer("code_bits", bits, persistent=False)
        size = config.hidden_size
        self.lstm = BiLstm(dimension + len(ASPECTS), size, config.layers, config.dropout)
        self.output = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(2 * size, 1))

    def forward(
        self, vectors: Tensor, lengths: Tensor, control: Tensor, **unused: Tensor
    ) -> Tensor:
        """Logits [B, N], from vectors [B, N, D] and each document's code number [B]."""
        code = self.code_bits[control][:, None].expand(-1, vectors.size(1), -1)
        dtype = next(self.parameters()).dtype
        inputs = torch.cat([vectors.to(dtype), code.to(dtype)], dim=-1)
        return self.output(self.lstm(inputs, lengths)).squeeze(-1)
