"""The input lines of `fairseq-interactive`, which passes on only token ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ctrlsum_plugin.text.vocabulary import PAD


class InteractiveLines:
    def __init__(self, tokens: Sequence[Tensor]) -> None:
        self._tokens = tokens
        self.sizes = np.array([len(line) for line in tokens])

    def order(self) -> np.ndarray:
        return np.arange(len(self.sizes))

    def batch(self, indices: Sequence[int]) -> dict[str, Any]:
        tokens = pad_sequence([self._tokens[index] for index in indices], True, PAD)
        lengths = torch.from_numpy(self.sizes[list(indices)])
        return {
            "id": torch.tensor(indices),
            "net_input": {"src_tokens": tokens, "src_lengths": lengths},
        }
