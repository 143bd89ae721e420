"""The multi-task loss: each task's own, coverage within a text, consistency between outputs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import torch
from torch import Tensor

from ctrlsum_plugin.backends.bilstm import lengths_to_mask
from ctrlsum_plugin.core.outputs import OUTPUTS
from ctrlsum_plugin.generation.generator import MASKED, LossWeights, Taught


def total_loss(
    taught: Mapping[str, Taught], lengths: Tensor, loss_weights: LossWeights, form: str
) -> tuple[Tensor, dict[str, Tensor]]:
    """L = sum_t lambda_t(p) L_t + sum_t lambda_cov_t L_cov_t + lambda_hcl L_hcl, and its terms.

    `lengths` [B] are the sources'. All are summed over documents; the terms are not weighted.
    """
    terms = {name: (weight, taught[name].nll.sum()) for name, weight in loss_weights.tasks.items()}
    for name, weight in loss_weights.coverage.items():
        terms[f"{name}_coverage"] = weight, coverage_loss(taught[name]).sum()
    if loss_weights.consistency:
        tasks, mask = _shortest_first({name: taught[name] for name in loss_weights.tasks}, lengths)
        terms["consistency"] = loss_weights.consistency, consistency_loss(tasks, mask, form).sum()
    total = torch.stack([weight * loss for weight, loss in terms.values()]).sum()
    return total, {name: loss.detach() for name, (_, loss) in terms.items()}


def coverage_loss(taught: Taught) -> Tensor:
    """[B]: sum over i of min(a_ij, c_ij), averaged over the steps j."""
    attention = taught.scores.softmax(dim=-1)
    covered = attention.cumsum(dim=1) - attention
    losses = torch.minimum(attention, covered).sum(dim=-1) * taught.steps
    return losses.sum(dim=1) / taught.steps.sum(dim=1).clamp(min=1)


def _centered(scores: Tensor, mask: Tensor) -> Tensor:
    return scores - (scores * mask).sum(dim=-1, keepdim=True) / mask.sum(dim=-1, keepdim=True)


# Each form's transform of the scores e, and its penalty on a gap. `absolute` and `normalized` are
# the paper's ablations. Adding a constant to a decoder's scores changes none of the last three.
CONSISTENCY_FORMS: dict[str, tuple[Callable[[Tensor, Tensor], Tensor], Callable[..., Tensor]]] = {
    "paper": (lambda scores, mask: scores, torch.relu),
    "absolute": (lambda scores, mask: scores, torch.abs),
    "normalized": (lambda scores, mask: scores.softmax(dim=-1), torch.relu),
    "log_softmax": (lambda scores, mask: scores.log_softmax(dim=-1), torch.relu),
    "centered": (_centered, torch.relu),
}


def consistency_loss(tasks: Sequence[Taught], mask: Tensor, form: str = "paper") -> Tensor:
    """[B]: (1 / I) * sum over i of max(0, max_j e^s_ij - max_j e^t_ij), summed over s < t.

    `tasks` come shortest output first, and `mask` [B, S] is false at the source's padding.
    A pair counts only in documents that have both outputs.
    """
    total = torch.zeros(len(mask), device=mask.device)
    for penalties, _ in _penalties(tasks, mask, form):
        total = total + penalties.sum(dim=1)
    return total / mask.sum(dim=1)


@torch.no_grad()
def penalized_share(taught: Mapping[str, Taught], lengths: Tensor, form: str) -> float:
    """The share of source positions, over all pairs of outputs, at which the loss is not zero."""
    penalized = compared = 0
    for penalties, counted in _penalties(*_shortest_first(taught, lengths), form):
        penalized += int(penalties.count_nonzero())
        compared += int(counted.sum())
    return penalized / max(compared, 1)


def _shortest_first(taught: Mapping[str, Taught], lengths: Tensor) -> tuple[list[Taught], Tensor]:
    tasks = [taught[name] for name in OUTPUTS if name in taught]
    return tasks, lengths_to_mask(lengths, tasks[0].scores.size(2))


def _penalties(tasks: Sequence[Taught], mask: Tensor, form: str) -> Iterator[tuple[Tensor, Tensor]]:
    """For each pair of outputs: the penalty at each position [B, S], and where it counts."""
    transform, penalty = CONSISTENCY_FORMS[form]
    peaks = [
        transform(task.scores, mask[:, None])
        .masked_fill(~task.steps[..., None], MASKED)
        .amax(dim=1)
        for task in tasks
    ]
    for shorter, longer in combinations(range(len(tasks)), 2):
        counted = mask & tasks[shorter].steps[:, :1] & tasks[longer].steps[:, :1]
        yield penalty(peaks[shorter] - peaks[longer]) * counted, counted
