"""The log-probability of each target word under a softmax over the vocabulary."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy


def word_log_likelihood(projection: nn.Linear, features: Tensor, words: Tensor) -> Tensor:
    """[N]: log softmax(projection(features)) at `words`, in float32."""
    if features.dtype == torch.float32 and not torch.is_autocast_enabled(features.device.type):
        return _InOneBuffer.apply(features, projection.weight, projection.bias, words)
    return -cross_entropy(projection(features).float(), words, reduction="none")


def mean_logit_gap(projection: nn.Linear, features: Tensor, words: Tensor) -> Tensor:
    """[N]: the mean of the vocabulary's log-probabilities less that of `words`. The softmax's
    denominator cancels, so label smoothing needs no second tensor [N, V]."""
    weight, bias = (part.mean(dim=0) - part[words] for part in (projection.weight, projection.bias))
    return (features.float() * weight).sum(dim=1) + bias


class _InOneBuffer(torch.autograd.Function):
    """Autograd makes four tensors [N, V], each 320 MB at the paper's sizes. This makes one."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
        logits = torch.addmm(bias, features, weight.T)
        at = (torch.arange(len(words), device=words.device), words)
        below_best = logits[at] - logits.amax(dim=1)
        errors = torch.softmax(logits, dim=1, out=logits)
        # By way of the best word, whose probability cannot underflow.
        likelihood = below_best + errors.amax(dim=1).log()
        errors[at] -= 1
        ctx.save_for_backward(features, weight, errors)
        return likelihood

    @staticmethod
    def backward(ctx: Any, d_likelihood: Tensor) -> tuple[Tensor | None, ...]:
        features, weight, errors = ctx.saved_tensors
        scale = -d_likelihood[:, None]
        return scale * (errors @ weight), errors.T @ (scale * features), scale[:, 0] @ errors, None
