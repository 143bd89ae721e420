"""Turn a selector's view of a whole document into a view of one topic in it.

`examples/bundled/topics.py fit` prints the three tables of weights.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.picking.scorer import SetScorer, long_document_weight
from ctrlsum_plugin.extraction.picking.topic import Bearing, Topic, bearing_on
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.index import TermIndex

SENTENCE_WEIGHTS = {"meaning": 2.19, "words": 1.24}
"""Which sentence of a short text is on the topic."""
PASSAGE_WEIGHTS = {
    "meaning around": 1.18,
    "words around": 0.49,
    "words before": 0.37,
    "speaker nearby": 1.35,
    "speaker around": 2.99,
    "agenda": -2.7,
    "closing": -0.89,
}
"""Which part of a long one is."""
TERM_WEIGHTS = {
    "selector": 0.91,
    "in the passage": 0.85,
    "in the text": -0.85,
    "asked": 0.72,
    "bias": -0.85,
}
"""Which words a summary of that part would use, as log-odds."""

# Chosen on validation data: what a sentence's own bearing, its selector's score and its words
# count for, beside its passage's bearing.
_SHARPNESS, _SELECTOR, _TERMS = 8.0, 0.1, 0.1
_SENTENCE_IN_A_TRANSCRIPT = 0.08
# A long document has scraps to spare, which match a topic and say nothing of it.
_LENGTH, _LONG_ENOUGH = 1.0, 12


@dataclass(frozen=True)
class Focus:
    sentences: NDArray
    """[N]: added to each sentence's value. Minus infinity is never picked."""
    own: float = 1.0
    """Multiplies what the network makes of each sentence."""
    terms: Callable[[TermIndex], NDArray] | None = None
    """[V, MOST_USES]: the chances that replace the network's in expected ROUGE."""
    worth: float = 1.0
    """Multiplies expected ROUGE."""
    subject: str = ""
    places: NDArray | None = None
    """[N]: each sentence's number within its own source, for the sub-aspect `position`."""
    notes: tuple[str, ...] = ()


def focused_on(topic: Topic, document: EncodedDocument, scorer: SetScorer) -> Focus | None:
    """None if nothing bears on the topic."""
    general = scorer.coverage
    index = general.index if general else TermIndex(document.sentences)
    bearing = bearing_on(topic, document, index)
    if not bearing.is_found:
        return None
    long = long_document_weight(index.sizes.sum())
    passage = weighed(bearing.signals, PASSAGE_WEIGHTS)
    sentence = _SHARPNESS * weighed(bearing.signals, SENTENCE_WEIGHTS)
    # A written sentence says what it is about, where a spoken one takes that from its passage.
    own = 1 - long * (1 - _SENTENCE_IN_A_TRANSCRIPT) if document.layout.speakers else 1
    values = own * sentence + long * passage
    if topic.speakers:
        values += (1 - long) * _named(topic, document)
    values += _LENGTH * long * np.log(index.sizes.clip(1, _LONG_ENOUGH))
    if not (general and long):
        return Focus(values, own * _SELECTOR, worth=0, subject=topic.subject)
    chances = 1 / (1 + np.exp(-weighed(term_signals(bearing, general, passage), TERM_WEIGHTS)))
    return Focus(values, own * _SELECTOR, lambda _: chances, 3 * _TERMS * long, topic.subject)


def weighed(signals: Mapping[str, NDArray], weights: Mapping[str, float]) -> NDArray:
    return sum((weight * signals[name] for name, weight in weights.items()), np.zeros(1))


def term_signals(bearing: Bearing, general: ExpectedRouge, passage: NDArray) -> dict[str, NDArray]:
    """Each broadcasts to [V, MOST_USES]. `passage` [N] is where the topic is, as a logarithm."""
    index, chances = general.index, general.chances.clip(1e-6, 1 - 1e-6)
    local = np.bincount(index.term_of, np.exp(passage - passage.max())[index.sentence_of])
    counts = np.bincount(index.term_of)
    return {
        "selector": np.log(chances / (1 - chances)),
        "in the passage": np.log(local / max(local.sum(), 1e-9) + 1e-6)[:, None],
        "in the text": np.log(counts / counts.sum())[:, None],
        "asked": np.isin(np.arange(len(counts)), bearing.asked_terms)[:, None],
        "bias": np.ones(1),
    }


def _named(topic: Topic, document: EncodedDocument) -> NDArray:
    """A short transcript is all one passage, so there a sentence's own speaker counts."""
    speaks = np.array([name in topic.speakers for name in document.layout.speakers])
    return (PASSAGE_WEIGHTS["speaker nearby"] + PASSAGE_WEIGHTS["speaker around"]) * speaks
