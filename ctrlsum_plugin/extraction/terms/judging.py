"""From `term_selector`'s predictions to a scorer of sets."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import log_sigmoid, sigmoid
from ctrlsum_plugin.extraction.codes import ASPECTS, Code, control_number
from ctrlsum_plugin.extraction.picking.scorer import (
    FEATURES,
    SetScorer,
    long_document_weight,
    weights_of,
)
from ctrlsum_plugin.extraction.request import DEFAULT_SENTENCES, Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.asides import filler_shares, unfinished
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.openers import anaphora, names_again
from ctrlsum_plugin.extraction.terms.prediction import Prediction

# In log-odds: past these a sentence is taken for a caption, and a sub-aspect favours it.
_SURE, _SURE_DESPITE_A_STOP, _FAVOURED = 1.0, 1.5, 0.55
# Chosen on validation news, where the learnt weights alone skipped an article's lead too often: a
# further cost of a late first pick in a summary of one or two sentences, and how surely a sentence
# such as "The train was…" refers back.
_LATE_OPENING_IF_SHORT, _NAMES_AGAIN = -2.0, 0.25
_SINGLE_CODES = [Code.of([name]).number for name in ASPECTS]


class TermScorer(ABC):
    """What the torch network and its twin in numpy share."""

    needs_code = False

    @abstractmethod
    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        """For one document that has sentences, and a summary of `k`."""

    def judge(self, document: EncodedDocument, request: Request) -> SetScorer:
        if not len(document):
            return SetScorer(np.zeros(0))
        index = TermIndex(document.sentences)
        scorer = scorer_of(
            self.predict(document, index, request.sentences), document, index, request
        )
        return replace(scorer, coverage=None) if request.redundancy else scorer


def scorer_of(
    predicted: Prediction[NDArray], document: EncodedDocument, index: TermIndex, request: Request
) -> SetScorer:
    logits, layout = predicted.sentences, document.layout
    own = log_sigmoid(logits[:, control_number(request.control)])
    prose, terms = log_sigmoid(-predicted.asides), sigmoid(predicted.terms)
    brevity, filler = (10 - document.sizes).clip(min=0), filler_shares(index, terms[:, 0])
    sure = _SURE_DESPITE_A_STOP if layout.paragraphs else _SURE
    context = contexts(document, request)
    _, by_words, is_long, is_conversation = context
    weights = list(FEATURES.values()) + context @ predicted.set_weights
    is_article = (1 - is_long) * (1 - is_conversation)
    if request.sentences < DEFAULT_SENTENCES and not by_words:
        weights += weights_of(late_opening=_LATE_OPENING_IF_SHORT * is_article)
    refers_back = np.maximum(
        anaphora(predicted.openers),
        _NAMES_AGAIN * is_article * names_again(document.sentences, index),
    )
    return SetScorer(
        scores=own + prose + FEATURES["filler"] * filler,
        redundancy="coverage",
        weights=weights,
        sentence_features=np.column_stack([own, 10 * np.exp(own), prose, brevity, filler]),
        coverage=ExpectedRouge(index, terms, sigmoid(predicted.pairs)),
        # Most spoken sentences open with "so" or "and", and stand alone all the same.
        anaphora=None if layout.speakers else refers_back,
        asides=unfinished(document.sentences, layout) | (predicted.asides > sure),
        favoured=logits[:, _SINGLE_CODES] - logits[:, [Code().number]] > _FAVOURED,
    )


def contexts(document: EncodedDocument, request: Request) -> NDArray[np.float32]:
    """How far each of `picking.scorer.CONTEXTS` holds."""
    by_words = request.words is not None or request.ratio is not None
    length = long_document_weight(document.sizes.sum())
    return np.array([1, by_words, length, bool(document.layout.speakers)], np.float32)
