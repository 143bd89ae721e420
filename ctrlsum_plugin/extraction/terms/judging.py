"""From `term_selector`'s predictions to what picking needs."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid, sigmoid
from ctrlsum_plugin.extraction.codes import control_number
from ctrlsum_plugin.extraction.picking.pool import Manner
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.asides import evidence_of_stops
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import Prediction

# Chosen on validation data; docs/selector.md says what each is worth.
_ASIDE_WEIGHT = 2.0
# Past these log-odds a sentence is picked only for want of prose.
_SURE, _ASIDE_COST = 1.0, 50.0
_LEANING_COST, _CROWDING_COST = 4.0, 1.0
# Under a code, expected ROUGE counts for less, or it would draw picks out of the sub-aspect.
_WORTH_UNDER_A_CODE = 0.2


class TermJudge(ABC):
    """What the torch network and its twin in numpy share."""

    needs_code = False

    @abstractmethod
    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        """For one document that has sentences, and a summary of `k`."""

    def judge(self, document: EncodedDocument, request: Request) -> tuple[NDArray, Manner]:
        """Each sentence's log-probability, and how to weigh sentences together."""
        if not len(document):
            return np.zeros(0), Manner()
        index = TermIndex(document.sentences)
        predicted = self.predict(document, index, request.sentences)
        asides = predicted.asides + evidence_of_stops(document.sentences, document.layout)
        scores = log_sigmoid(predicted.sentences[:, control_number(request.control)])
        scores = scores + _ASIDE_WEIGHT * log_sigmoid(-asides) - _ASIDE_COST * (asides > _SURE)
        terms, pairs = sigmoid(predicted.terms), sigmoid(predicted.pairs)
        worth = 1.0 if request.control is None or request.enforce else _WORTH_UNDER_A_CODE
        coverage = None if request.redundancy else ExpectedRouge(index, terms, pairs, worth)
        return scores, Manner("coverage", worth * _LEANING_COST, worth * _CROWDING_COST, coverage)
