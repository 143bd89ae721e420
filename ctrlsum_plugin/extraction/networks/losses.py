"""Losses for the selectors."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from ctrlsum_plugin.backends.bilstm import lengths_to_mask


def selection_bce(logits: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
    """[B]: binary cross-entropy summed over each document's sentences, from [B, N]."""
    losses = binary_cross_entropy_with_logits(logits.float(), labels.float(), reduction="none")
    return (losses * lengths_to_mask(lengths, logits.size(1))).sum(dim=1)


def soft_selection_bce(logits: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
    """[B, controls], from [B, N, controls]. A control that a document cannot meet costs nothing."""
    losses = binary_cross_entropy_with_logits(logits.float(), labels.float(), reduction="none")
    totals = (losses * lengths_to_mask(lengths, logits.size(1))[..., None]).sum(dim=1)
    return totals * labels.any(dim=1)


def known_bce(logits: Tensor, labels: Tensor, is_known: Tensor) -> Tensor:
    """Binary cross-entropy, summed where `is_known`."""
    return binary_cross_entropy_with_logits(
        logits.float(), labels.float(), is_known.float(), reduction="sum"
    )


def term_bce(logits: Tensor, uses: Tensor) -> Tensor:
    """Column i of the logits [V, K] is for more than i `uses` [V]. A negative count is unknown."""
    steps = torch.arange(logits.size(1), device=logits.device)
    return known_bce(logits, uses[:, None] > steps, uses[:, None] >= 0)


def balanced_bce(positives: Tensor, negatives: Tensor, is_negative: Tensor) -> Tensor:
    """As if there were as many positives as negatives, so that a logit is a likelihood ratio."""
    if not len(positives):
        return 0 * negatives.sum()
    of_positives = softplus(-positives).mean() * is_negative.sum()
    return of_positives + (softplus(negatives) * is_negative).sum()
