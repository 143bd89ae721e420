"""The sentences that may be picked, and the shortlist of them that the beam search considers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.picking.scorer import FEATURES, Indices, SetScorer, rouge_scale
from ctrlsum_plugin.extraction.subsets import best_of_each_kind

FRAGMENT, REPEAT = 1, 3
"""How many violations a fragment and a near-duplicate each count as."""
_BEST, _BEST_A_ROUND = 8, 2
_UNIGRAMS = list(FEATURES).index("unigrams")


@dataclass(frozen=True)
class CandidatePool:
    """A document, or one section of it. Arrays have a row for each sentence of the document."""

    sentences: Sequence[str]
    scorer: SetScorer
    eligible: Indices
    """The indices of the sentences that may be picked, in ascending order."""
    sizes: NDArray
    """Each sentence's length in words."""
    bonuses: NDArray
    """What a question or a digest adds to each sentence's score."""
    violations: NDArray
    """Each sentence's violations of soft constraints. The search minimizes their sum before it
    looks at scores."""
    lead_ins: Indices
    """From `lists.lead_ins`: the sentence that each list item needs, or a negative number."""
    is_focused: bool = False
    code: Code | None = None
    """The picks must meet it, or come as near as the document allows."""
    aspect_ranks: NDArray | None = None
    """[draws, sentences from `start`, sub-aspects], from `control.robustness.aspect_ranks`."""
    start: int = 0

    @cached_property
    def ranked(self) -> Indices:
        values = self.scorer.values_of(self.eligible) + self.bonuses[self.eligible]
        return self.eligible[np.lexsort((-values, self.violations[self.eligible]))]

    @cached_property
    def first(self) -> int:
        """The index of the first sentence of the prose."""
        return int(self.eligible[self.violations[self.eligible].argmin()])

    def members(self, among: Indices, k: float) -> NDArray[np.bool_]:
        """Membership [draws, among, sub-aspects], in a summary of `k` sentences."""
        assert self.aspect_ranks is not None
        return self.aspect_ranks[:, among - self.start] < k

    def misses(self, picked: Sequence[int]) -> int:
        """By how many sentences a summary misses the code."""
        if self.code is None:
            return 0
        held = self.members(np.array(picked, np.intp), len(picked))[0].sum(axis=0)
        return int(shortfall(held, self.code, len(picked)))

    def candidates(self, part: Indices, k: float, total_k: float, by_words: bool) -> Indices:
        """A shortlist of `part`, in document order, from which to pick `k` of a summary's `total_k`
        sentences."""
        values = self.scorer.values_of(part) + self.bonuses[part]
        # One violation outweighs any difference in score.
        values -= self.violations[part] * (np.ptp(values) + 1e3)
        found = np.zeros(len(part), bool)
        found[np.argsort(-values, kind="stable")[: math.ceil(k) + 2]] = True
        # Each round adds the sentences that best cover what the earlier rounds left unsaid.
        covering: list[int] = []
        overall = gains = values + self._gains(covering, part, k)
        for count in [_BEST, *[_BEST_A_ROUND] * math.ceil(k)]:
            order = np.argsort(-gains, kind="stable")
            found[order[~found[order]][:count]] = True
            covering += [int(i) for i in part[order[: len(covering) + 1]] if i not in covering][:1]
            gains = values + self._gains(covering, part, k)
        if by_words:
            # Sentences of every length help to fill the words.
            lengths = np.log2(self.sizes[part].clip(min=1)).astype(int)
            found[best_of_each_kind(overall, lengths[:, None] == np.unique(lengths), 0, 2)] = True
        if self.code is not None:
            kinds, each = self._kinds(part, total_k), math.ceil(k) if self.code == Code() else 2
            for order in [overall, -self.sizes[part]][: 1 + by_words]:
                found[best_of_each_kind(order, kinds, 0, each)] = True
        chosen = part[found]
        context = [self.first]
        if self.scorer.anaphora is not None:
            context += list(chosen[self.scorer.anaphora[chosen] > 0.5] - 1)
        return np.union1d(chosen, np.intersect1d(context, part))

    def with_lead_ins(self, sentence: int) -> list[int]:
        chain = [sentence]
        while (lead_in := int(self.lead_ins[chain[-1]])) >= 0:
            chain.append(lead_in)
        return chain

    def costs_with_lead_ins(self, costs: NDArray) -> NDArray:
        """[N]: each sentence's cost [N] together with those of its lead-ins."""
        totals = costs.copy()
        for item in np.flatnonzero(self.lead_ins >= 0).tolist():
            totals[item] += totals[self.lead_ins[item]]
        return totals

    def _gains(self, picked: list[int], part: Indices, k: float) -> NDArray | float:
        if not (coverage := self.scorer.coverage):
            return 0.0
        return self.scorer.weights[_UNIGRAMS] * rouge_scale(k)[0] * coverage.gains(picked, part, k)

    def _kinds(self, part: Indices, k: float) -> NDArray[np.bool_]:
        """Boolean [sentences, columns], on which the search groups sentences.

        The columns tell whether a sentence belongs to each sub-aspect that the code names, whether
        it still does under int8's rounding noise, and whether it would at another summary length.
        """
        assert self.code is not None
        members = self.members(part, k)
        if self.code == Code():
            return np.column_stack([members[0], self.members(part, 2 * k).any(axis=(0, 2))])
        named = list(self.code)
        tables = np.stack([members[0], members.all(axis=0), self.members(part, 2)[0]])
        return np.hstack(list(tables[:, :, named]))
