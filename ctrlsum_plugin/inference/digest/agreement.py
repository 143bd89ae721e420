"""What several sources say counts for more. Shapes: N sentences, V terms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import sigmoid
from ctrlsum_plugin.extraction.query.features import unit
from ctrlsum_plugin.extraction.query.weights import Features, linear_score, tables
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES

# Only a source's top sentences are counted, so that a long source does not outvote a short one.
_TOP_SENTENCES = 8


def top_sentences(scores: Sequence[NDArray]) -> NDArray[np.bool_]:
    """[N]: whether a sentence is among the top few of its source, given the selector's scores for
    each source."""
    return np.concatenate(
        [np.argsort(np.argsort(-own, kind="stable")) < _TOP_SENTENCES for own in scores]
    )


def term_features(index: TermIndex, sources: NDArray, places: NDArray, is_top: NDArray) -> Features:
    """Features that predict a digest's terms. Each broadcasts to [V, MOST_USES]. The last three
    arguments are [N]."""
    is_counted = is_top[index.sentence_of]
    terms, sentences = index.term_of[is_counted], index.sentence_of[is_counted]
    size, count = len(index.terms), int(sources.max()) + 1

    def total(of: NDArray, weights: NDArray | None = None) -> NDArray:
        return np.bincount(of, weights, size)[:, None]

    # A term that no top sentence has counts as half a use.
    uses = total(terms).clip(min=0.5)
    source_counts = total(np.unique(terms * count + sources[sentences]) // count).clip(min=0.5)
    length = np.array([min(len(term), 8) / 8 for term in index.terms])[:, None]
    again = np.log1p(np.arange(MOST_USES))
    return {
        "share of sources": source_counts / count,
        "log share of sources": np.log(source_counts / count),
        "uses in a source": np.log(uses / source_counts),
        "early": total(terms, 1 / (1 + places[sentences])) / uses,
        "length": length,
        "again": again,
        "again, by length": again * length,
        "again, by rate": again * np.log(uses / uses.sum()),
        "bias": 1,
    }


def term_chances(sources: NDArray, places: NDArray, is_top: NDArray, index: TermIndex) -> NDArray:
    """[V, MOST_USES]: the probability that a person's digest would use each term once, twice and so
    on."""
    # People who sum up leave out "I" and "you", however many sources have them.
    known = tables()["digest words"]
    odds = linear_score(term_features(index, sources, places, is_top), "digest terms")
    return sigmoid(odds + np.array([known.get(term, 0) for term in index.terms])[:, None])


def consensus(vectors: NDArray, sources: NDArray, is_top: NDArray) -> NDArray:
    """[N]: each sentence's cosine with what the other sources say."""
    vectors = unit(vectors)
    said = np.zeros((int(sources.max()) + 1, vectors.shape[1]), np.float32)
    np.add.at(said, sources[is_top], vectors[is_top])
    said = unit(said)
    return np.einsum("nd,nd->n", vectors, unit(said.sum(axis=0) - said)[sources])
