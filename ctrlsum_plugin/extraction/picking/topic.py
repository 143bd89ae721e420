"""How much each sentence bears on a topic."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.picking.pool import longness
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.text.words import words


class Topic(NamedTuple):
    text: str
    vector: NDArray


# Each signal's weight in a short document and in a long one.
WEIGHTS = {
    "selector": (1.0, 0.0),
    "cosine": (20.0, 8.0),
    "cosine nearby": (0.0, 8.0),
    "cosine in the passage": (0.0, 8.0),
    "terms": (0.0, 1.0),
    "terms nearby": (0.0, 1.0),
    "terms in the passage": (0.0, 1.0),
    "length": (0.0, 1.5),
    "speaker named": (0.0, 0.5),
}
# In words: how far a sentence's bearing on the topic carries.
_NEARBY, _PASSAGE = 40, 250
_STEM = 5
_NEAR_ENOUGH = 0.2


def topic_scores(document: EncodedDocument, scores: NDArray, topic: Topic) -> NDArray | None:
    """[N], in place of the selector's `scores`. None if nothing bears on the topic."""
    signals = topic_signals(document, scores, topic)
    if signals["cosine"].max() < _NEAR_ENOUGH:
        return None
    long = longness(sum(len(words(text)) for text in document.sentences))
    weights = np.array(list(WEIGHTS.values())) @ [1 - long, long]
    return weights @ np.array([signals[name] for name in WEIGHTS])


def topic_signals(document: EncodedDocument, scores: NDArray, topic: Topic) -> dict[str, NDArray]:
    tokens = list(map(words, document.sentences))
    sizes = np.array([max(len(row), 1) for row in tokens])
    vectors, asked = document.vectors.astype(np.float32), words(topic.text)
    norms = np.linalg.norm(vectors, axis=1) * np.linalg.norm(topic.vector)
    cosine = vectors @ topic.vector / norms.clip(min=1e-6)
    terms = _shared_terms(tokens, asked)
    speakers = document.layout.speakers
    named = {name for name in set(speakers) if name and set(words(name)) <= set(asked)}
    return {
        "selector": scores,
        "cosine": cosine,
        "cosine nearby": _around(cosine * sizes, sizes, _NEARBY),
        "cosine in the passage": _around(cosine * sizes, sizes, _PASSAGE),
        "terms": terms,
        "terms nearby": np.sqrt(_around(terms, sizes, _NEARBY)),
        "terms in the passage": np.sqrt(_around(terms, sizes, _PASSAGE)),
        "length": np.log(sizes.clip(max=30)),
        "speaker named": np.array([name in named for name in speakers] or [False] * len(sizes)),
    }


def _shared_terms(sentences: list[list[str]], asked: list[str]) -> NDArray:
    """[N], from 0 to 1: the share of the topic's words that each holds, rare ones counting most."""
    stems = {word[:_STEM] for word in asked}
    held = [stems.intersection(word[:_STEM] for word in row) for row in sentences]
    counts = Counter(stem for row in held for stem in row)
    rarity = {stem: math.log((len(held) + 1) / count) for stem, count in counts.items()}
    total = math.fsum(rarity.values()) or 1
    return np.array([math.fsum(rarity[stem] for stem in row) / total for row in held])


def _around(amounts: NDArray, sizes: NDArray, reach: int) -> NDArray:
    """[N]: the amount for each word around a sentence, fading out over twice `reach` words."""
    ends = np.concatenate([[0], sizes.cumsum()])
    middles = ends[1:] - sizes / 2
    low, high = (middles - reach).clip(min=0), (middles + reach).clip(max=ends[-1])

    def averaged(values: NDArray) -> NDArray:
        running = np.concatenate([[0], values.cumsum()])
        return (np.interp(high, ends, running) - np.interp(low, ends, running)) / (high - low)

    return averaged(averaged(amounts) * sizes).clip(min=0)
