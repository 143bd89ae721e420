"""Losses for the selectors."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ctrlsum_plugin.backends.bilstm import present_mask


def selection_bce(logits: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
    """[B]: binary cross-entropy summed over each document's sentences, from [B, N]."""
    losses = binary_cross_entropy_with_logits(logits.float(), labels.float(), reduction="none")
    return (losses * present_mask(lengths, logits.size(1))).sum(dim=1)


def soft_selection_bce(logits: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
    """[B, controls], from [B, N, controls]. A control that a document cannot meet costs nothing."""
    losses = binary_cross_entropy_with_logits(logits.float(), labels.float(), reduction="none")
    totals = (losses * present_mask(lengths, logits.size(1))[..., None]).sum(dim=1)
    return totals * labels.any(dim=1)
