"""Additive attention, with the coverage of See et al. (2017)."""

import torch
from torch import Tensor, nn

from ctrlsum_plugin.generation.generator import MASKED
from ctrlsum_plugin.generation.pointer.blocked_scores import blocked_beam_scores, blocked_scores


class Attention(nn.Module):
    """e_ij = v' tanh(W_h h_i + W_s s_j + w_c c_ij + b)."""

    def __init__(self, memory_size: int, query_size: int, size: int) -> None:
        super().__init__()
        self.keys = nn.Linear(memory_size, size)
        self.queries = nn.Linear(query_size, size, bias=False)
        self.v = nn.Parameter(torch.empty(size).uniform_(-(size**-0.5), size**-0.5))
        # Zero until coverage is trained, so that switching it on changes nothing at first.
        self.coverage = nn.Parameter(torch.zeros(size))

    def forward(self, keys: Tensor, states: Tensor, mask: Tensor, *, coverage: bool) -> Tensor:
        """Scores [B, T, S] of every step, from keys [B, S, H] and decoder states [B, T, H]."""
        score = self._blocked if keys.is_cpu else self._at_once
        return score(keys, self.queries(states), mask, coverage)

    def step(self, keys: Tensor, states: Tensor, mask: Tensor, covered: Tensor) -> Tensor:
        """Scores [B, K, S] of one step of a search, from each beam's state and coverage."""
        queries = self.queries(states)
        if not keys.is_cpu:
            return self.scores(keys, queries, mask, covered)
        parts = (part.float() for part in (keys, queries, self.v, self.coverage, covered))
        return blocked_beam_scores(*parts).masked_fill(~mask[:, None], MASKED)

    def _blocked(self, keys: Tensor, queries: Tensor, mask: Tensor, coverage: bool) -> Tensor:
        w = self.coverage.float() if coverage else None
        scores = blocked_scores(keys.float(), queries.float(), self.v.float(), w, ~mask * MASKED)
        return scores.masked_fill(~mask[:, None], MASKED)

    def _at_once(self, keys: Tensor, queries: Tensor, mask: Tensor, coverage: bool) -> Tensor:
        """Score all steps in a few large operations, which suits a GPU."""
        if not coverage:
            return self.scores(keys, queries, mask)
        covered = torch.zeros_like(mask, dtype=torch.float32)[:, None]
        steps = []
        for query in queries.split(1, dim=1):
            steps.append(self.scores(keys, query, mask, covered))
            covered = covered + steps[-1].softmax(dim=-1)
        return torch.cat(steps, dim=1)

    def scores(
        self, keys: Tensor, queries: Tensor, mask: Tensor, covered: Tensor | None = None
    ) -> Tensor:
        """[B, Q, S] in float32, for Q steps or Q beams; `covered` is c, of the same shape."""
        features = keys[:, None] + queries[:, :, None]
        if covered is not None:
            dtype = features.dtype
            features.addcmul_(covered.to(dtype)[..., None], self.coverage.to(dtype))
        scores = features.tanh_() @ self.v.to(features.dtype)
        return scores.float().masked_fill(~mask[:, None], MASKED)
