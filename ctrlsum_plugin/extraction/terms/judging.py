"""From `term_selector`'s predictions to what picking needs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid, sigmoid
from ctrlsum_plugin.extraction.codes import control_number, members_needed
from ctrlsum_plugin.extraction.picking.pool import Coverage, Manner
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.asides import filler_shares, unfinished
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import Prediction

# In log-probability, and chosen on validation data.
_ASIDE_COST, _FILLER_COST, _LEANING_COST, _CROWDING_COST = 50.0, 15.0, 10.0, 2.0
_OPENING_COST, _PULL = 15.0, 70.0
# In log-odds: past the first a sentence is taken for a caption, past the second a code favours it.
_SURE, _FAVOURED = 1.0, 0.3


class TermJudge(ABC):
    """What the torch network and its twin in numpy share."""

    needs_code = False

    @abstractmethod
    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        """For one document that has sentences, and a summary of `k`."""

    def judge(self, document: EncodedDocument, request: Request) -> tuple[NDArray, Manner]:
        """Each sentence's log-probability, less its costs, and how to weigh sentences together."""
        if not len(document):
            return np.zeros(0), Manner()
        index = TermIndex(document.sentences)
        predicted = self.predict(document, index, request.sentences)
        free, own = (predicted.sentences[:, control_number(c)] for c in (None, request.control))
        terms, pairs = sigmoid(predicted.terms), sigmoid(predicted.pairs)
        is_aside = unfinished(document.sentences, document.layout) | (predicted.asides > _SURE)
        scores = log_sigmoid(own) + log_sigmoid(-predicted.asides) - _ASIDE_COST * is_aside
        scores -= _FILLER_COST * filler_shares(index, terms[:, 0])
        coverage: Coverage | None = None
        if not request.redundancy:
            coverage = ExpectedRouge(index, terms, pairs)
            if request.control is not None and not request.enforce:
                coverage = _Steered(coverage, own - free > _FAVOURED)
        return scores, Manner("coverage", _LEANING_COST, _CROWDING_COST, coverage, _OPENING_COST)


@dataclass(frozen=True)
class _Steered:
    """Expected ROUGE would outweigh a code that is not enforced. So sentences that the network
    likes better under the code earn a bonus, as many of them as a code needs."""

    coverage: Coverage
    favoured: NDArray[np.bool_]

    def of_sets(self, sets: NDArray[np.intp]) -> NDArray:
        held = self.favoured[sets].sum(axis=1).clip(max=members_needed(sets.shape[1]))
        return self.coverage.of_sets(sets) + _PULL * held

    def gains(self, picked: Sequence[int], among: NDArray[np.intp]) -> NDArray:
        is_short = self.favoured[list(picked)].sum() < members_needed(3)
        return self.coverage.gains(picked, among) + _PULL * is_short * self.favoured[among]
