"""Several selectors as one. As in fairseq, their probabilities are averaged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import Prediction
from ctrlsum_plugin.extraction.terms.scorer import TermScorer


@dataclass(frozen=True)
class Ensemble:
    """Of networks that score sentences alone, which may differ in architecture."""

    members: Sequence[Any]

    @property
    def redundancy(self) -> str:
        return self.members[0].redundancy

    @property
    def added_aspects(self) -> Sequence[str]:
        """The task sees to it that all members have the same."""
        return getattr(self.members[0], "added_aspects", ())


@dataclass(frozen=True)
class _TermEnsemble(TermScorer):
    members: Sequence[TermScorer]

    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        each = (vars(member.predict(document, index, k)).values() for member in self.members)
        *logits, set_weights = map(np.array, zip(*each, strict=True))
        means = [log_mean(log_sigmoid(x)) - log_mean(log_sigmoid(-x)) for x in logits]
        return Prediction(*[*means, set_weights.mean(axis=0)])


def ensemble(networks: Sequence[Any]) -> Any:
    if len(networks) == 1:
        return networks[0]
    predict_words = [isinstance(network, TermScorer) for network in networks]
    if all(predict_words):
        return _TermEnsemble(networks)
    if any(predict_words):
        raise InputError(
            "--path: a term_selector picks by words that other architectures do not predict, "
            "so it joins only other term_selectors"
        )
    return Ensemble(networks)


def log_mean(logarithms: Sequence[NDArray] | NDArray) -> NDArray:
    """The logarithm of the mean, over the first axis."""
    return np.logaddexp.reduce(logarithms, axis=0) - math.log(len(logarithms))
