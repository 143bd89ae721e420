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
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.fragments import filler_shares, unfinished
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.openers import anaphora, has_definite_opening
from ctrlsum_plugin.extraction.terms.prediction import Prediction

# Thresholds in log-odds: for taking a sentence as a caption, in a text without and with paragraphs,
# and for taking it as a member of a sub-aspect.
_SURE, _SURE_DESPITE_A_STOP, _FAVOURED = 1.0, 1.5, 0.55
# Chosen on validation news, where the learnt weights alone skipped an article's lead too often: a
# further cost of a late first pick in a summary of one or two sentences, and how surely a sentence
# such as "The train was…" refers back.
_LATE_OPENING_IF_SHORT, _DEFINITE_OPENING = -2.0, 0.25
_SINGLE_CODES = [Code.of([name]).number for name in ASPECTS]


class TermScorer(ABC):
    """The base of the torch network, its numpy form and their ensembles."""

    needs_code = False

    @abstractmethod
    def predict(self, document: EncodedDocument, index: TermIndex, k: int) -> Prediction[NDArray]:
        """Run the network on a document that has sentences, for a summary of `k` of them."""

    def set_scorer(self, document: EncodedDocument, request: Request) -> SetScorer:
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
    prose, terms = log_sigmoid(-predicted.captions), sigmoid(predicted.terms)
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
        _DEFINITE_OPENING * is_article * has_definite_opening(document.sentences, index),
    )
    return SetScorer(
        scores=own + prose + FEATURES["filler"] * filler,
        redundancy="coverage",
        weights=weights,
        sentence_features=np.column_stack([own, 10 * np.exp(own), prose, brevity, filler]),
        coverage=ExpectedRouge(index, terms, sigmoid(predicted.pairs)),
        # Most spoken sentences open with "so" or "and", and stand alone all the same.
        anaphora=None if layout.speakers else refers_back,
        is_fragment=unfinished(document.sentences, layout) | (predicted.captions > sure),
        favoured=logits[:, _SINGLE_CODES] - logits[:, [Code().number]] > _FAVOURED,
    )


def contexts(document: EncodedDocument, request: Request) -> NDArray[np.float32]:
    """How far each of `picking.scorer.CONTEXTS` holds."""
    by_words = request.words is not None or request.ratio is not None
    length = long_document_weight(document.sizes.sum())
    return np.array([1, by_words, length, bool(document.layout.speakers)], np.float32)
