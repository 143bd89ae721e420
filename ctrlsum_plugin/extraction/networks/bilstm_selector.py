"""The selector of Liu, Shi and Chen (2020), appendix C."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ctrlsum_plugin.backends.bilstm import BiLstm
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.extraction.codes import bit_values
from ctrlsum_plugin.extraction.features import FEATURE_COUNT


@dataclass
class BiLstmSelectorConfig:
    hidden_size: int = setting(384, "LSTM size in each direction")
    layers: int = setting(2, "LSTM layers")
    dropout: float = setting(0.2, "between LSTM layers and before the output layer")
    ignore_control: bool = setting(False, "the baseline that is given no control code")
    membership_input: bool = setting(False, "also tell it each sentence's sub-aspects")
    feature_input: bool = setting(False, "also give it the features that feature_selector has")


class BiLstmSelector(nn.Module):
    """y_i = sigmoid(W u_i + b), where u is a BiLSTM over [h_i; v_ctrl].

    A BiLSTM does not work out a rank of correlation or a convex hull from vectors. With
    `membership_input` it reads [h_i; v_ctrl; m_i; m_i * (2 v_ctrl - 1)], where m_i has a bit for
    each sub-aspect that the sentence belongs to. With the sign, it learns an off bit as
    quickly as an on bit.
    """

    redundancy = "trigram"
    no_preference_share = 0.0
    bit_values: Tensor

    def __init__(
        self, config: BiLstmSelectorConfig, dimension: int, added_aspects: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.needs_code, self.membership_input = not config.ignore_control, config.membership_input
        self.feature_input, self.added_aspects = config.feature_input, added_aspects
        values = torch.tensor(bit_values(len(added_aspects))) * self.needs_code
        self.register_buffer("bit_values", values, persistent=False)
        inputs = dimension + len(values) * (3 if self.membership_input else 1)
        inputs += FEATURE_COUNT * self.feature_input
        size = config.hidden_size
        self.lstm = BiLstm(inputs, size, config.layers, config.dropout)
        self.output = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(2 * size, 1))

    def forward(
        self, vectors: Tensor, lengths: Tensor, control: Tensor, **others: Tensor
    ) -> Tensor:
        """Logits [B, N], from vectors [B, N, D], code numbers [B], `members` and `features`."""
        code = (control[:, None, None] & self.bit_values).bool().expand(-1, vectors.size(1), -1)
        parts = [vectors, code]
        if self.membership_input:
            parts += [others["members"], others["members"] * (2 * code - 1)]
        if self.feature_input:
            parts.append(others["features"])
        dtype = next(self.parameters()).dtype
        inputs = torch.cat([part.to(dtype) for part in parts], dim=-1)
        return self.output(self.lstm(inputs, lengths)).squeeze(-1)
