"""Features of each term, token and sentence, for `term_selector`. Each is scaled to about 1."""

from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.fragments import ITEM
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems

TERM_FEATURES, TOKEN_FEATURES, SENTENCE_FEATURES = 12, 8, 19
LOCAL_FEATURES = 8
"""This many of a sentence's features, the first ones, depend on that sentence alone."""
# Counts are capped near those of the longest training documents, so that a book stays in range.
_MOST_SENTENCES, _MOST_USES = 2000, 300
_QUOTES = tuple("\"'“‘`")


def hashes(terms: Sequence[str]) -> NDArray[np.int64]:
    """Numbers that stand for terms in every document, so that a model needs no vocabulary."""
    return np.fromiter(map(crc32, map(str.encode, terms)), np.int64, len(terms))


def ngram_hashes(index: TermIndex, term_hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    """[T, 2]: each token's term, and the pair that it ends."""
    own = term_hashes[index.term_of]
    before = np.roll(own, 1) * (index.place > 0)
    return np.stack([own, own + 31 * before + 1], axis=1)


def term_features(index: TermIndex, headings: Sequence[str]) -> NDArray[np.float32]:
    """[V, TERM_FEATURES]: how often and where the document uses each term."""
    size, count = len(index.terms), len(index.sizes)
    uses = np.bincount(index.term_of, minlength=size)
    first, last = np.full(size, count), np.zeros(size, np.int64)
    np.minimum.at(first, index.term_of, index.sentence_of)
    np.maximum.at(last, index.term_of, index.sentence_of)
    headed = set(stems(" ".join(headings)))
    return columns(
        np.log(np.minimum(uses, _MOST_USES)),
        uses == 1,
        np.log(np.maximum(uses / max(count, 1), 1e-3)) / 2 + 1,
        np.log1p(np.minimum(first, 100)) / 2,
        first == 0,
        first / max(count, 1),
        (last - first) / max(count, 1),
        np.log1p(np.bincount(index.term_of[index.sentence_of < 3], minlength=size)),
        np.log1p(np.bincount(index.term_of[index.sentence_of < 10], minlength=size)),
        np.fromiter(map(headed.__contains__, index.terms), bool, size),
        np.fromiter(map(str.isdecimal, index.terms), bool, size),
        np.minimum(np.fromiter(map(len, index.terms), np.int64, size), 12) / 4,
    )


def token_features(index: TermIndex) -> NDArray[np.float32]:
    """[T, TOKEN_FEATURES]: the first two say whether a word stands before and after it."""
    sizes = index.sizes[index.sentence_of]
    has_before, has_after = index.place > 0, index.place < sizes - 1
    pair_uses = np.log(np.minimum(np.bincount(index.pair_of), _MOST_USES))[index.pair_of]
    # Terms are numbered as they first appear.
    is_new_term = np.diff(np.maximum.accumulate(index.term_of), prepend=-1) > 0
    return columns(
        has_before,
        has_after,
        pair_uses * has_before,
        np.roll(pair_uses, -1) * has_after,
        is_new_term,
        _is_new_pair(index),
        index.place / sizes,
        np.log1p(np.minimum(index.place, 60)) / 2,
    )


def sentence_features(
    index: TermIndex, sentences: Sequence[str], sections: Sequence[int], speakers: Sequence[str]
) -> NDArray[np.float32]:
    """[N, SENTENCE_FEATURES]: punctuation, repetition, section and speaker."""
    count = len(sentences)
    marks = [
        (
            "?" in text,
            text.startswith(_QUOTES),
            "(" in text,
            ":" in text,
            ":" in text[:30],
            min(text.count(","), 6) / 2,
            bool(ITEM.match(text)),
        )
        for text in sentences
    ]
    is_new, sizes = _is_new_pair(index), np.maximum(index.sizes, 1)
    comes_again = is_new & (np.bincount(index.pair_of) > 1)[index.pair_of]
    places, numbers = np.arange(count), np.array(sections or [0] * count, np.int64)
    has_sections, shares = bool(sections), Counter(speakers)
    return columns(
        *np.array(marks, np.float32).reshape(count, 7).T,
        np.minimum(index.sizes, 8) / 4,
        2 * np.bincount(index.sentence_of, ~is_new, count) / sizes,
        2 * np.bincount(index.sentence_of, comes_again, count) / sizes,
        np.log1p(np.minimum(places, _MOST_SENTENCES)) / 3,
        np.log1p(np.minimum(places[::-1], _MOST_SENTENCES)) / 3,
        np.full(count, np.log1p(min(count, _MOST_SENTENCES)) - 4),
        np.full(count, has_sections),
        has_sections / (1 + places - np.searchsorted(numbers, numbers)),
        has_sections / (2 + numbers),
        has_sections * (numbers + 1) / (numbers.max(initial=0) + 1),
        np.array([bool(name) for name in speakers] or [False] * count),
        np.array([2 * shares[name] / count for name in speakers] or [0] * count),
    )


def _is_new_pair(index: TermIndex) -> NDArray[np.bool_]:
    return index.pair_firsts[index.pair_of] == np.arange(len(index.pair_of))


def columns(*each: NDArray) -> NDArray[np.float32]:
    return np.array(each, np.float32).T
