"""The scores of `Attention` on a CPU, in blocks that fit its cache.

Autograd would keep the hidden layer [B, T, S, H], 650 MB at the paper's sizes, and stream it
through memory a dozen times. Here one step of a few documents exists at once, and the backward
pass works it out again.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

_NUMBERS_PER_THREAD = 1 << 19


def blocked_scores(
    keys: Tensor, queries: Tensor, v: Tensor, w: Tensor | None, padding: Tensor
) -> Tensor:
    """v' tanh(key + query + w c) [B, T, S], from keys [B, S, H] and queries [B, T, H].

    The coverage c sums the earlier steps' softmax(scores + padding). With no `w` it is left out.
    """
    # tanh(x) = 2 sigmoid(2x) - 1, and torch's sigmoid can be three times as fast as its tanh.
    doubled = (None if part is None else 2 * part for part in (keys, queries, v, w))
    return _SigmoidScores.apply(*doubled, padding) - v.sum()


@torch.no_grad()
def blocked_beam_scores(
    keys: Tensor, queries: Tensor, v: Tensor, w: Tensor, covered: Tensor
) -> Tensor:
    """The same for one step of K beams, from queries [B, K, H] and their coverage [B, K, S]."""
    scores = keys.new_empty(covered.size(1), *keys.shape[:2])
    queries, doubled_v, w = 2 * queries, 2 * v, 2 * w
    for rows in _blocks(keys):
        block, hidden = 2 * keys[rows], torch.empty_like(keys[rows])
        for beam, query in enumerate(queries[rows].unbind(1)):
            _fill(hidden, block, query, covered[rows, beam], w)
            torch.mv(hidden.flatten(0, 1), doubled_v, out=scores[beam, rows].view(-1))
    return scores.transpose(0, 1) - v.sum()


class _SigmoidScores(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, keys: Tensor, queries: Tensor, v: Tensor, w: Tensor | None, padding: Tensor
    ) -> Tensor:
        steps, (batch, width, _) = queries.size(1), keys.shape
        scores = keys.new_empty(steps, batch, width)
        # Row j is the coverage that step j sees.
        covered = keys.new_zeros(steps + 1, batch, width)
        for rows in _blocks(keys):
            block, hidden = keys[rows], torch.empty_like(keys[rows])
            for j, query in enumerate(queries[rows].unbind(1)):
                _fill(hidden, block, query, covered[j, rows], w)
                torch.mv(hidden.flatten(0, 1), v, out=scores[j, rows].view(-1))
                if w is not None:
                    attention = (scores[j, rows] + padding[rows]).softmax(dim=-1)
                    torch.add(covered[j, rows], attention, out=covered[j + 1, rows])
        ctx.save_for_backward(keys, queries, v, w, padding, scores, covered)
        return scores.transpose(0, 1).contiguous()

    @staticmethod
    def backward(ctx: Any, d_scores: Tensor) -> tuple[Tensor | None, ...]:
        keys, queries, v, w, padding, scores, covered = ctx.saved_tensors
        d_keys, d_queries, d_v, d_w = map(torch.zeros_like, (keys, queries, v, v))
        d_scores = d_scores.transpose(0, 1).contiguous()
        if w is not None:
            attention, vw = (scores + padding).softmax(dim=-1), v * w
        for rows in _blocks(keys):
            block, d_block, hidden = keys[rows], d_keys[rows], torch.empty_like(keys[rows])
            flat, d_covered = hidden.flatten(0, 1), torch.zeros_like(padding[rows])
            for j in reversed(range(len(scores))):
                d_step = d_scores[j, rows]
                if w is not None:
                    weighted = attention[j, rows] * d_covered
                    d_step = d_step + weighted - attention[j, rows] * weighted.sum(-1, keepdim=True)
                _fill(hidden, block, queries[rows, j], covered[j, rows], w)
                d_v.addmv_(flat.T, d_step.view(-1))
                # `hidden` becomes the gradient at the sigmoid's input, but for the factor v.
                torch.ops.aten.sigmoid_backward(d_step[..., None], hidden, grad_input=hidden)
                d_block += hidden
                d_queries[rows, j] = hidden.sum(dim=1)
                if w is not None:
                    d_w.addmv_(flat.T, covered[j, rows].view(-1))
                    d_covered.view(-1).addmv_(flat, vw)
        return d_keys * v, d_queries * v, d_v, None if w is None else d_w * v, None


def _blocks(keys: Tensor) -> Iterator[slice]:
    size = torch.get_num_threads() * max(1, _NUMBERS_PER_THREAD // keys[0].numel())
    return (slice(start, start + size) for start in range(0, len(keys), size))


def _fill(hidden: Tensor, keys: Tensor, query: Tensor, covered: Tensor, w: Tensor | None) -> None:
    torch.add(keys, query[:, None], out=hidden)
    if w is not None:
        hidden.addcmul_(covered[..., None], w)
    hidden.sigmoid_()
