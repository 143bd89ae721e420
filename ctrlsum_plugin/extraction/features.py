"""Features of each sentence that a BiLSTM does not work out from its vector."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

FEATURE_COUNT = 22
FROM_VECTORS = slice(6, 13)
"""The features that need an encoder."""
_LEAD = 3
# Sentences are compared within blocks of this many, so that a book takes linear time.
_BLOCK = 256


def sentence_features(
    sentences: Sequence[Sequence[str]], vectors: NDArray, centrality: NDArray
) -> NDArray[np.float16]:
    """[N, FEATURE_COUNT], each of order 1, from the sentences' words and vectors."""
    if not sentences:
        return np.zeros((0, FEATURE_COUNT), np.float16)
    blocks = range(0, len(vectors), _BLOCK)
    columns = [
        _place_and_length(sentences),
        _centrality(centrality),
        np.concatenate(
            [_similarities(vectors[at : at + _BLOCK], vectors[:_LEAD]) for at in blocks]
        ),
        np.array(list(_word_reuse(sentences))),
    ]
    return np.hstack(columns).astype(np.float16)


def _place_and_length(sentences: Sequence[Sequence[str]]) -> NDArray:
    count = len(sentences)
    index = np.arange(count)
    sizes = np.array([len(words) for words in sentences])
    columns = [
        1 / (1 + index),
        # This is capped at the length of a news article, so that a far longer document stays in
        # range.
        np.log1p(np.minimum(index, 100)) / 2,
        index / count,
        np.full(count, math.log(min(count, 100)) / 2),
        np.log1p(np.minimum(sizes, 200)) - 3,
        np.minimum(sizes, 80) / 20,
    ]
    return np.stack(columns, axis=1)


def _centrality(centrality: NDArray) -> NDArray:
    rank = np.argsort(np.argsort(-centrality, kind="stable"))
    standard = (centrality - centrality.mean()) / max(centrality.std(), 1e-3)
    return np.stack([4 * centrality, standard, 1 / (1 + rank)], axis=1)


def _similarities(vectors: NDArray, lead: NDArray) -> NDArray:
    """The cosine with the first sentence, the lead, and the closest earlier and later sentence."""
    unit, lead = _unit(vectors), _unit(lead)
    cosines = unit @ unit.T
    closest = [np.tril(cosines, -1).max(axis=1), np.triu(cosines, 1).max(axis=1)]
    return 2 * np.stack([unit @ lead[0], (unit @ lead.T).mean(axis=1), *closest], axis=1)


def _unit(vectors: NDArray) -> NDArray:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def _word_reuse(sentences: Sequence[Sequence[str]]) -> Iterator[list[float]]:
    """How much the rest of the document takes up each sentence's words and word pairs."""
    # Short words are mostly function words; cutting the rest stands in for stemming.
    terms = [
        {word[:6] for word in words if len(word) > 3 or not word.isascii()} for words in sentences
    ]
    pairs = [set(pairwise(words)) for words in sentences]
    term_counts, pair_counts = (Counter(chain.from_iterable(sets)) for sets in (terms, pairs))
    weights = {term: math.log(min(count, 30)) for term, count in term_counts.items() if count > 1}
    repeated, repeated_pairs = set(weights), {pair for pair, n in pair_counts.items() if n > 1}
    lead = set().union(*terms[:_LEAD])
    seen: set[str] = set()
    for words, own, own_pairs in zip(sentences, terms, pairs, strict=True):
        size, new, shared = max(len(own), 1), own - seen, own & repeated
        weight = math.fsum(map(weights.__getitem__, shared))
        yield [
            weight / size,
            math.log1p(weight) / 2,
            2 * len(shared) / size,
            2 * len(new) / size,
            math.log1p(math.fsum(map(weights.__getitem__, new & shared))),
            2 * len(own & lead) / size,
            3 * len(own_pairs & repeated_pairs) / max(len(own_pairs), 1),
            math.log1p(sum(map(str.isdecimal, words))),
            2 * len(own) / max(len(words), 1),
        ]
        seen |= own
