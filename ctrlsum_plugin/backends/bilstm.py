"""A bidirectional LSTM over padded batches."""

import torch
from torch import Tensor, nn

from ctrlsum_plugin.backends.lstm import Lstm


def lengths_to_mask(lengths: Tensor, width: int) -> Tensor:
    """A mask [B, width] that is true at every position that is not padding."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


class BiLstm(nn.Module):
    """Computes what `nn.LSTM(bidirectional=True)` does on a packed sequence.

    Packing needs the lengths on the host, and makes a CPU give up its fused kernel. Instead, each
    row is reversed within its own length, so that padding comes last in both directions.
    """

    def __init__(self, inputs: int, hidden: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        sizes = [inputs] + [2 * hidden] * (layers - 1)
        self.forwards = nn.ModuleList(Lstm(size, hidden) for size in sizes)
        self.backwards = nn.ModuleList(Lstm(size, hidden) for size in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[B, N, D] -> [B, N, 2H]. The states at padding are meaningless."""
        batch, width, _ = inputs.shape
        steps = torch.arange(width, device=inputs.device)
        mirrored = (lengths[:, None] - 1 - steps) % width
        rows = (mirrored + width * torch.arange(batch, device=inputs.device)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, rows).view(batch, width, -1)

        states = inputs
        for layer, (left_to_right, right_to_left) in enumerate(
            zip(self.forwards, self.backwards, strict=True)
        ):
            if layer:
                states = self.dropout(states)
            states = torch.cat(
                [left_to_right(states)[0], reverse(right_to_left(reverse(states))[0])], dim=-1
            )
        return states
