"""From `term_selector`'s predictions to what picking needs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid, sigmoid
from ctrlsum_plugin.extraction.codes import ASPECTS, Code, control_number, shortfall
from ctrlsum_plugin.extraction.picking.pool import Coverage, Manner
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.asides import filler_shares, unfinished
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import Prediction

# In log-probability, and chosen on validation data.
_FILLER_COST, _LEANING_COST, _OPENING_COST, _CROWDING_COST = 15.0, 10.0, 40.0, 2.0
# Where two picks say all, a scrap would make a cheap third.
_SCRAP_COST = 2.0
# An aside costs more than any words can earn. Under an unenforced code, which may need one, it
# costs less than the pull of the code.
_ASIDE_COST, _STEERED_ASIDE_COST, _PULL = 300.0, 50.0, 110.0
# In log-odds: past these a sentence is taken for a caption, and a sub-aspect favours it.
_SURE, _SURE_DESPITE_A_STOP, _FAVOURED = 1.0, 1.5, 0.55
_SINGLE_CODES = [Code.of([name]).number for name in ASPECTS]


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
        own = predicted.sentences[:, control_number(request.control)]
        terms, pairs = sigmoid(predicted.terms), sigmoid(predicted.pairs)
        sure = _SURE_DESPITE_A_STOP if document.layout.paragraphs else _SURE
        is_aside = unfinished(document.sentences, document.layout) | (predicted.asides > sure)
        is_steered = request.control is not None and not request.enforce
        scores = log_sigmoid(own) + log_sigmoid(-predicted.asides)
        scores -= (_STEERED_ASIDE_COST if is_steered else _ASIDE_COST) * is_aside
        scores -= _FILLER_COST * filler_shares(index, terms[:, 0])
        coverage: Coverage | None = None
        if not request.redundancy:
            coverage = ExpectedRouge(index, terms, pairs)
            if is_steered:
                under_none = predicted.sentences[:, [Code().number]]
                shifts = predicted.sentences[:, _SINGLE_CODES] - under_none
                coverage = _Steered(coverage, shifts > _FAVOURED, request)
        return scores, Manner(
            "coverage",
            _LEANING_COST,
            _CROWDING_COST,
            coverage,
            _OPENING_COST,
            -_ASIDE_COST,
            _SCRAP_COST,
            seeks_aspects=request.control is not None,
        )


@dataclass(frozen=True)
class _Steered:
    """Expected ROUGE would outweigh a code that is not enforced. So a summary pays for missing
    the code as the network sees it."""

    coverage: Coverage
    favoured: NDArray[np.bool_]
    """[N, 3]: whether a sentence scores better under each sub-aspect than under `none`."""
    request: Request

    def of_sets(self, sets: NDArray[np.intp]) -> NDArray:
        return self.coverage.of_sets(sets) - self._cost(self.favoured[sets].sum(axis=1))

    def gains(self, picked: Sequence[int], among: NDArray[np.intp]) -> NDArray:
        held = self.favoured[list(picked)].sum(axis=0) + self.favoured[among]
        return self.coverage.gains(picked, among) - self._cost(held)

    def _cost(self, held: NDArray) -> NDArray:
        return _PULL * shortfall(held, self.request.control, self.request.sentences)
